#include "decode/function_profile.h"
#include "engine/tracefs/hist/hist_file.h"
#include "engine/tracefs/read/reading.h"

namespace zond {
namespace {

// Reads the tables of a capture's hist triggers. `spec` is null for counts by CPU.
class KernelTables final : public TotalsReader {
 public:
  KernelTables(Agent& agent, const Aggregation& aggregation, const HistogramSpec* spec, const TraceInfo& info)
      : agent_(agent), aggregation_(aggregation), spec_(spec), info_(info), seen_(histograms_.size()) {}

  bool leaves_times_to_events() const override { return aggregation_.leaves_times_to_events; }

  uint64_t read(const std::function<void(const Total&)>& take) override {
    std::vector<wire::FileQuery> queries;
    for (const KernelHistogram& histogram : histograms_) {
      queries.push_back({histogram.path});
      for (const std::string& path : histogram.other_paths) queries.push_back({path});
    }
    const Files files = agent_.read(queries);
    uint64_t dropped = 0;
    for (size_t i = 0; i < histograms_.size(); ++i) {
      const KernelHistogram& histogram = histograms_[i];
      const HistFile file = HistFile::parse(files.content(histogram.path), histogram.is_text);
      dropped += file.dropped;
      for (const std::string& path : histogram.other_paths) dropped += HistFile::dropped_in(files.content(path));
      Total total = blank_total(histogram);
      for (const HistFile::Entry& entry : file.entries) {
        auto& seen = seen_[i][std::string(entry.key_text)];
        if (entry.hits <= seen.first) continue;
        const auto [hits, sum] = std::exchange(seen, {entry.hits, entry.sum});
        total.hits = entry.hits - hits;
        total.sum = entry.sum - sum;
        fill(total, histogram, entry);
        take(total);
      }
    }
    return dropped - std::exchange(dropped_, dropped);
  }

 private:
  const ProbeEvent* event_at(const std::string& path) const {
    const auto found =
        std::ranges::find_if(info_.probes, [&](auto& one) { return one.system + "/" + one.event == path; });
    return found != info_.probes.end() ? &*found : nullptr;
  }

  Total blank_total(const KernelHistogram& histogram) const {
    Total total{.name = histogram.name, .typed = histogram.typed, .value_event = event_at(histogram.value_event)};
    for (const KernelHistogram::Key& key : histogram.keys)
      total.keys.push_back({.form = key.form, .text = histogram.name, .event = event_at(key.event)});
    return total;
  }

  void fill(Total& total, const KernelHistogram& histogram, const HistFile::Entry& entry) const {
    for (size_t i = 0; i < histogram.keys.size(); ++i) {
      const auto& [form, index, event] = histogram.keys[i];
      if (!index) continue;
      if (form != Total::Key::Form::text) {
        total.keys[i].number = entry.numbers[*index];
      } else {
        // The kernel has a name for each CPU's idle task, and a trace has one for all.
        total.keys[i].text =
            event.empty() && entry.texts[*index].starts_with("swapper/") ? "<idle>" : entry.texts[*index];
      }
    }
    if (spec_ == nullptr) total.cpu = entry.numbers[0];
    if (spec_ != nullptr && !spec_->sums.empty()) total.sums = {total.sum};
    if (spec_ == nullptr || spec_->of.empty()) return;
    // Those without a logarithm come as 0 or as their top bit.
    total.bucket =
        spec_->step == 0 && !entry.has_exponent ? std::bit_width(entry.numbers.back()) : entry.numbers.back();
  }

  Agent& agent_;
  const Aggregation& aggregation_;
  const std::vector<KernelHistogram>& histograms_ = aggregation_.histograms;
  const HistogramSpec* spec_;
  const TraceInfo& info_;
  std::vector<std::unordered_map<std::string, std::pair<uint64_t, uint64_t>>> seen_;  // hits and sums, by table and key
  uint64_t dropped_ = 0;
};

// Reads what the kernel's function profiler has counted on those CPUs.
class ProfilerTables final : public TotalsReader {
 public:
  ProfilerTables(Agent& agent, const Selection& selection, std::vector<uint32_t> cpus)
      : agent_(agent), selection_(selection), cpus_(std::move(cpus)) {}

  uint64_t read(const std::function<void(const Total&)>& take) override {
    const Files files = agent_.read({{"trace_stat/function*"}});
    FunctionProfile added;
    for (const uint32_t cpu : cpus_) {
      for (const auto line : files.entries("trace_stat/function" + std::to_string(cpu))) added.add_line(cpu, line);
    }
    added.subtract(std::exchange(seen_, added));
    for (Total& total : added.totals(each_of(selection_.functions, &TraceableFunction::name))) {
      if (const auto alias = selection_.aliases.find(total.name); alias != selection_.aliases.end())
        total.name = alias->second;
      take(total);
    }
    return 0;
  }

 private:
  Agent& agent_;
  const Selection& selection_;
  std::vector<uint32_t> cpus_;
  FunctionProfile seen_;
};

}  // namespace

std::unique_ptr<TotalsReader> make_totals_reader(Agent& agent, const Plan& plan, const Engine::Context& context,
                                                 const TraceInfo& info) {
  const std::vector<uint32_t>& cpus = context.question.scope.cpus;
  if (plan.choice.tracer == Tracer::profiler)
    return std::make_unique<ProfilerTables>(agent, plan.selection, cpus.empty() ? context.kernel.possible_cpus : cpus);
  if (plan.aggregation.histograms.empty()) return nullptr;
  return std::make_unique<KernelTables>(agent, plan.aggregation, context.question.needs().histogram, info);
}

}  // namespace zond
