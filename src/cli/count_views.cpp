#include "cli/count_views.h"

#include "analysis/counts/profile.h"
#include "analysis/hits/hit_assembler.h"
#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"
#include "cli/closing_notes.h"
#include "cli/intervals.h"
#include "cli/kernel_tables.h"
#include "decode/watch_event.h"
#include "output/count_writer.h"
#include "recording/recording.h"
#include "target/capture.h"

namespace zond {
namespace {

// When and how the tables are shown.
class CountDisplay {
 public:
  CountDisplay(const ViewContext& context, const CountOptions& options)
      : output_(context.output),
        options_(options),
        intervals_(output_, options.interval_ns),
        writer_(output_, has_intervals(), counts_functions(context)) {}

  bool has_intervals() const { return intervals_.are_on(); }
  bool interval_ends_by(uint64_t ts_ns) { return intervals_.end_by(ts_ns); }
  void show_interval(std::vector<CountRow> rows) { show_part(std::move(rows), intervals_.begin_showing()); }

  void show_end(std::vector<CountRow> last_interval, std::vector<CountRow> whole_run) {
    if (options_.hand_over) options_.hand_over(whole_run);
    if (has_intervals() && !last_interval.empty() && !intervals_.redraws())
      show_part(std::move(last_interval), intervals_.begin_showing_last());
    if ((options_.hand_over && output_.format() == Format::text) || !intervals_.begin_showing_all()) return;
    arrange(whole_run, options_.order, options_.top);
    writer_.write(whole_run);
  }

 private:
  // How many rows each table can have without the screen scrolling.
  size_t rows_that_fit(const std::vector<CountRow>& rows) const {
    std::set<std::optional<uint32_t>> tables;
    for (const CountRow& row : rows) tables.insert(row.cpu);
    const size_t lines = (std::max<size_t>(output_.terminal_rows(), 2) - 2) / std::max<size_t>(tables.size(), 1);
    const size_t frame = options_.per_cpu ? 3 : 1;
    return std::max(lines, frame + 1) - frame;
  }

  void show_part(std::vector<CountRow> rows, uint64_t until_ns) {
    std::optional<size_t> top = options_.top;
    if (intervals_.redraws()) top = std::min(top.value_or(SIZE_MAX), rows_that_fit(rows));
    arrange(rows, options_.order, top);
    writer_.write(rows, until_ns);
  }

  Output& output_;
  CountOptions options_;
  Intervals intervals_;
  CountWriter writer_;
};

// Tracepoints that hist triggers count, by CPU.
class KernelCountView : public View, private EventSink {
 public:
  KernelCountView(const ViewContext& context, const CountOptions& options)
      : display_(context, options), tables_(*context.capture), per_cpu_(options.per_cpu) {}

  EventSink& sink() override { return *this; }
  uint64_t event_count() const override { return tables_.hits(); }
  std::set<std::string> what_was_hit() const override { return tables_.what_was_hit(); }

  void before_tear_down() override {
    const uint64_t dropped = tables_.read([&](const KernelHistogram& histogram, const HistFile::Entry& entry) {
      const auto cpu = per_cpu_ ? std::optional<uint32_t>(entry.numbers[0]) : std::nullopt;
      hits_[{histogram.name, histogram.typed, cpu}] += entry.hits;
    });
    if (dropped > 0) tell_user("the kernel dropped " + count_of(dropped, "hit") + ", so the results are incomplete");
  }

 private:
  void on_event(const Event& /*event*/) override {}

  void on_end() override {
    std::vector<CountRow> rows;
    for (const auto& [key, hits] : hits_) rows.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), hits});
    display_.show_end({}, std::move(rows));
  }

  CountDisplay display_;
  KernelTables tables_;
  bool per_cpu_;
  std::map<std::tuple<std::string, std::string, std::optional<uint32_t>>, uint64_t> hits_;
};

class EventCountView : public View, private HitSink {
 public:
  EventCountView(const ViewContext& context, const CountOptions& options)
      : output_(context.output),
        display_(context, options),
        assembler_(context.info, context.request.scope.cpus, *this),
        whole_run_(options.per_cpu),
        interval_(options.per_cpu) {}

  EventSink& sink() override { return assembler_; }
  uint64_t event_count() const override { return assembler_.record_count(); }
  std::set<std::string> what_was_hit() const override { return assembler_.what_was_hit(); }

 private:
  void on_hit(const Hit& hit) override {
    whole_run_.add(hit);
    if (!display_.has_intervals()) return;
    on_time(hit.event->ts_ns);
    interval_.add(hit);
  }

  void on_time(uint64_t ts_ns) override {
    if (!display_.interval_ends_by(ts_ns)) return;
    display_.show_interval(interval_.rows());
    interval_.clear();
  }

  void on_end() override {
    display_.show_end(interval_.rows(), whole_run_.rows());
    output_.flush();
    tell_of_untimed_calls(whole_run_.summed_rows());
  }

  Output& output_;
  CountDisplay display_;
  HitAssembler assembler_;
  Counts whole_run_;
  Counts interval_;
};

class ProfilerView : public View, private EventSink {
 public:
  ProfilerView(const ViewContext& context, const CountOptions& options)
      : display_(context, options), capture_(*context.capture), per_cpu_(options.per_cpu) {
    for (const TraceableFunction* function : capture_.plan().selection.functions) names_.push_back(function->name);
  }

  EventSink& sink() override { return *this; }
  void before_tear_down() override { read_profile(); }

  uint64_t event_count() const override {
    uint64_t hits = 0;
    for (const CountRow& row : profile_.rows(false)) hits += row.hits;
    return hits;
  }

  std::set<std::string> what_was_hit() const override {
    std::set<std::string> hit;
    for (const CountRow& row : rows_of(profile_)) hit.insert(row.name);
    return hit;
  }

 private:
  void on_event(const Event& /*event*/) override {}

  void on_time(uint64_t ts_ns) override {
    if (!display_.interval_ends_by(ts_ns)) return;
    read_profile();
    display_.show_interval(rows_of_interval());
    before_interval_ = profile_;
  }

  void on_end() override { display_.show_end(rows_of_interval(), rows_of(profile_)); }

  std::vector<CountRow> rows_of(const Profile& profile) const {
    std::vector<CountRow> rows = profile.rows(per_cpu_, names_);
    const auto& aliases = capture_.plan().selection.aliases;
    for (CountRow& row : rows) {
      if (const auto alias = aliases.find(row.name); alias != aliases.end()) row.name = alias->second;
    }
    return rows;
  }

  std::vector<CountRow> rows_of_interval() const {
    Profile interval = profile_;
    interval.subtract(before_interval_);
    return rows_of(interval);
  }

  void read_profile() {
    const std::vector<uint32_t>& chosen = capture_.request().scope.cpus;
    const Files files = capture_.agent().read({{"trace_stat/function*"}});
    profile_ = {};
    for (const uint32_t cpu : chosen.empty() ? capture_.kernel().possible_cpus() : chosen) {
      for (const auto line : files.entries("trace_stat/function" + std::to_string(cpu))) profile_.add_line(cpu, line);
    }
  }

  CountDisplay display_;
  Capture& capture_;
  bool per_cpu_;
  std::vector<std::string_view> names_;
  Profile profile_;
  Profile before_interval_;
};

// The tables of trace_stat/function*, saved one after the other in the order of their CPUs.
class SavedProfileView : public View, private EventSink {
 public:
  SavedProfileView(const ViewContext& context, const CountOptions& options) : display_(context, options) {
    const Request& request = context.request;
    const auto has_condition = [](const Probe& probe) { return !probe.condition.empty(); };
    if (request.scope.narrows_by_id() || !request.scope.names.empty() || !request.filter.empty() ||
        options.interval_ns != 0 || std::any_of(request.probes.begin(), request.probes.end(), has_condition)) {
      throw Error("the profiler's tables hold only sums, so they cannot be narrowed by task, condition or time");
    }
    Profile profile;
    const std::vector<std::string>& tables = context.recording->facts().profile_tables;
    for (uint32_t cpu = 0; cpu < tables.size(); ++cpu) {
      if (!request.scope.cpus.empty() && !includes(request.scope.cpus, cpu)) continue;
      for (const std::string_view line : split(tables[cpu], '\n')) profile.add_line(cpu, line);
    }
    rows_ = profile.rows(options.per_cpu);
    std::erase_if(rows_, [&](const CountRow& row) {
      const auto names_it = [&](const Probe& probe) { return FunctionPattern(probe.where).matches(row.name, ""); };
      return !request.probes.empty() && std::none_of(request.probes.begin(), request.probes.end(), names_it);
    });
    for (const CountRow& row : rows_) hits_ += row.hits;
  }

  EventSink& sink() override { return *this; }
  uint64_t event_count() const override { return hits_; }
  std::set<std::string> what_was_hit() const override { return {}; }

 private:
  void on_event(const Event& /*event*/) override {}
  void on_end() override { display_.show_end({}, rows_); }

  CountDisplay display_;
  std::vector<CountRow> rows_;
  uint64_t hits_ = 0;
};

}  // namespace

bool counts_functions(const ViewContext& context) {
  const TraceInfo& info = context.info;
  const auto is_function = [&](const ProbeEvent& probe) {
    if (probe.role == ProbeEvent::Role::context || chooses_functions(probe)) return true;
    const EventFormat* format = info.formats.find(probe.system, probe.event);
    const bool is_kprobe_or_uprobe =
        format != nullptr && (format->kind == EventKind::probe || format->kind == EventKind::return_probe);
    return is_kprobe_or_uprobe && !probe.name.starts_with("usdt:") && !probe.name.starts_with("syscall:") &&
           !is_watch_event(*format);
  };
  if (!info.probes.empty()) return std::all_of(info.probes.begin(), info.probes.end(), is_function);
  const auto& formats = info.formats.all();
  return std::none_of(formats.begin(), formats.end(), [](const auto& format) {
    return format->system != "ftrace" && format->kind == EventKind::tracepoint;
  });
}

std::unique_ptr<View> make_count_view(const ViewContext& context, const CountOptions& options) {
  if (context.recording != nullptr && context.recording->is_profile())
    return std::make_unique<SavedProfileView>(context, options);
  if (context.capture != nullptr && context.capture->plan().engine.tracer == Tracer::profiler) {
    return std::make_unique<ProfilerView>(context, options);
  }
  if (context.capture != nullptr && !context.capture->plan().aggregation.histograms.empty())
    return std::make_unique<KernelCountView>(context, options);
  return std::make_unique<EventCountView>(context, options);
}

}  // namespace zond
