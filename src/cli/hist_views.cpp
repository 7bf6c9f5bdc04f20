#include "cli/hist_views.h"

#include <bit>

#include "analysis/hist/hit_keys.h"
#include "analysis/hits/hit_assembler.h"
#include "analysis/hits/stack_joiner.h"
#include "base/strings.h"
#include "cli/intervals.h"
#include "cli/kernel_tables.h"
#include "output/histogram_writer.h"

namespace zond {
namespace {

// The whole run's table and the present interval's, and when each is shown.
class HistDisplay {
 public:
  HistDisplay(const ViewContext& context, const HistOptions& options)
      : output_(context.output),
        info_(context.info),
        spec_(*context.request.histogram),
        top_(options.top),
        intervals_(context.output, options.interval_ns),
        writer_(output_, spec_, intervals_.are_on()),
        whole_run_(spec_),
        interval_(spec_) {}

  template <typename Add>
  void add(Add add_to) {
    add_to(whole_run_);
    if (intervals_.are_on()) add_to(interval_);
  }

  bool interval_ends_by(uint64_t ts_ns) { return intervals_.end_by(ts_ns); }

  void show_interval() {
    const uint64_t until_ns = intervals_.begin_showing();
    show(interval_.result(info_.symbols), until_ns);
    interval_.clear();
  }

  void show_end(const char* where) {
    const Histogram whole = whole_run_.result(info_.symbols);
    const Histogram last = interval_.result(info_.symbols);
    if (!last.rows.empty() && !intervals_.redraws()) show(last, intervals_.begin_showing_last());
    if (intervals_.begin_showing_all()) show(whole, std::nullopt);
    if (output_.format() == Format::json) {
      RecordWriter(output_, "aggregation", {"where", "dropped"}).begin().text(where).number(whole.dropped).end();
    }
    output_.flush();
    if (whole.dropped == 0) return;
    tell_user("dropped " + count_of(whole.dropped, "hit") + " of keys for which the table of " +
                  std::to_string(spec_.most_cells) + " had no room, so the results are incomplete",
              "use fewer keys, wider buckets, or a larger --max-keys");
  }

 private:
  void show(Histogram histogram, std::optional<uint64_t> ts_ns) {
    size_t rows = top_.value_or(SIZE_MAX);
    if (ts_ns && intervals_.redraws()) {
      const size_t lines = std::max<size_t>(output_.terminal_rows(), 4) - 3;
      rows = std::min(rows, spec_.of.empty() && !spec_.uses("stack") ? lines : std::max<size_t>(lines / 12, 1));
    }
    histogram.rows.resize(std::min(histogram.rows.size(), rows));
    writer_.write(histogram, ts_ns);
  }

  Output& output_;
  const TraceInfo& info_;
  const HistogramSpec& spec_;
  std::optional<size_t> top_;
  Intervals intervals_;
  HistogramWriter writer_;
  HistogramTable whole_run_;
  HistogramTable interval_;
};

class HostHistView : public View, private HitSink {
 public:
  HostHistView(const ViewContext& context, const HistOptions& options)
      : spec_(*context.request.histogram),
        keys_(context.info, spec_),
        display_(context, options),
        joiner_(context.info, *this),
        assembler_(context.info, context.request.scope.cpus,
                   spec_.uses("stack") || spec_.uses("caller") ? static_cast<HitSink&>(joiner_) : *this) {
    if (context.capture != nullptr)
      tell_user("aggregating on the host, because " + context.capture->plan().aggregation.why_on_host);
  }

  EventSink& sink() override { return assembler_; }
  bool prints_as_it_goes() const override { return false; }
  uint64_t event_count() const override { return hits_; }
  std::set<std::string> what_was_hit() const override { return assembler_.what_was_hit(); }

 private:
  void on_hit(const Hit& hit) override {
    HitKeys::Sample* sample = keys_.sample_of(hit);
    if (sample == nullptr) return;
    on_time(hit.event->ts_ns);
    if (!sample->value) {
      ++without_value_;
      return;
    }
    ++hits_;
    display_.add([&](HistogramTable& table) { table.add_value(sample->key, *sample->value, sample->is_signed); });
  }

  void on_time(uint64_t ts_ns) override {
    if (display_.interval_ends_by(ts_ns)) display_.show_interval();
  }

  void on_end() override {
    display_.show_end("host");
    if (without_value_ > 0)
      tell_user("left out " + count_of(without_value_, "hit") + " whose " + spec_.of + " is not known");
  }

  const HistogramSpec& spec_;
  HitKeys keys_;
  HistDisplay display_;
  StackJoiner joiner_;
  HitAssembler assembler_;
  uint64_t hits_ = 0;
  uint64_t without_value_ = 0;
};

class KernelHistView : public View, private EventSink {
 public:
  KernelHistView(const ViewContext& context, const HistOptions& options)
      : info_(context.info),
        spec_(*context.request.histogram),
        names_check_(info_, spec_),
        display_(context, options),
        tables_(*context.capture) {
    tell_user("aggregating in the kernel");
  }

  EventSink& sink() override { return *this; }
  void before_tear_down() override { read_tables(); }
  uint64_t event_count() const override { return tables_.hits(); }
  std::set<std::string> what_was_hit() const override { return tables_.what_was_hit(); }

 private:
  using Form = KernelHistogram::Key::Form;

  struct Thread {
    std::string name;
    Tid process = 0;
    uint64_t renamed_ns = 0;
  };

  void on_event(const Event& /*event*/) override {}

  void on_time(uint64_t ts_ns) override {
    now_ns_ = ts_ns;
    if (!display_.interval_ends_by(ts_ns)) return;
    read_tables();
    display_.show_interval();
  }

  // The trace soon forgets a task that has ended, while the kernel's table still has its id.
  void on_task_end(Tid tid) override {
    if (ended_.size() < HistogramSpec::kMostCells || ended_.contains(tid)) ended_[tid] = thread_of(tid);
  }

  void on_end() override {
    display_.show_end("kernel");
    if (hits_of_renamed_ == 0) return;
    tell_user(count_of(hits_of_renamed_, "hit") + " came from tasks that were renamed meanwhile, as by an exec, and " +
                  "all count under their last name",
              "--engine host tells the names apart");
  }

  Thread thread_of(Tid tid) const {
    const auto states = info_.tasks.all().find(tid);
    if (const auto ended = ended_.find(tid); states == info_.tasks.all().end() && ended != ended_.end())
      return ended->second;
    Thread thread{std::string(info_.tasks.name(tid, UINT64_MAX - 1)), process_of(info_.tasks, tid, UINT64_MAX - 1)};
    for (size_t i = 1; states != info_.tasks.all().end() && i < states->second.size(); ++i) {
      const std::string& before = states->second[i - 1].name;
      if (before != states->second[i].name && before != "zond-agent") thread.renamed_ns = states->second[i].since_ns;
    }
    return thread;
  }

  const NamedValue& value_of(const std::string& name, const std::string& event) {
    if (const auto known = values_.find({name, event}); known != values_.end()) return known->second;
    for (const ProbeEvent& probe : info_.probes) {
      const EventFormat* format = info_.formats.find(probe.system, probe.event);
      if (format == nullptr || probe.system + "/" + probe.event != event) continue;
      if (const auto value = NamedValue::find(name, *format, &probe))
        return values_.emplace(std::pair(name, event), *value).first->second;
    }
    throw Error("the kernel's " + event + " has no field '" + name + "'", "--engine host does without it");
  }

  void add_thread(PackedKey& key, KeySource source, Tid tid, uint64_t hits) {
    const Thread thread = thread_of(tid);
    if (source != KeySource::comm)
      return key.add_number(KeyValue::Kind::signed_number, source == KeySource::pid ? thread.process : tid);
    if (thread.renamed_ns > last_reading_ns_) hits_of_renamed_ += hits;
    thread.name == "<...>" ? key.add_unknown() : key.add_text(thread.name);
  }

  void add_entry(const KernelHistogram& histogram, const HistFile::Entry& entry) {
    PackedKey key;
    for (size_t i = 0; i < histogram.keys.size(); ++i) {
      const auto& [form, index, event] = histogram.keys[i];
      const std::string& name = spec_.keys[i];
      switch (form) {
        case Form::value: value_of(name, event).add_fetched_to(key, entry.numbers[index]); break;
        case Form::text: key.add_text(without_cpu(entry.texts[index], event.empty())); break;
        case Form::function: key.add_function(entry.numbers[index]); break;
        case Form::number: key.add_number(KeyValue::Kind::number, entry.numbers[index]); break;
        case Form::thread:
          add_thread(key, source_of_key(name), static_cast<Tid>(entry.numbers[index]), entry.hits);
          break;
        case Form::constant: key.add_text(histogram.name); break;
      }
    }
    const bool is_signed = !histogram.value_event.empty() && value_of(spec_.of, histogram.value_event).is_signed();
    uint64_t bucket = spec_.of.empty() ? 0 : entry.numbers.back();
    // Those without a logarithm come as 0 or as their top bit.
    if (spec_.step == 0 && !entry.has_exponent) bucket = std::bit_width(bucket);
    display_.add([&](HistogramTable& table) { table.add_bucket(key, bucket, is_signed, entry.hits, entry.sum); });
  }

  // The kernel has a name for each CPU's idle task, and a trace has one for all.
  static std::string_view without_cpu(std::string_view text, bool is_task_name) {
    return is_task_name && text.starts_with("swapper/") ? "<idle>" : text;
  }

  void read_tables() {
    const uint64_t dropped = tables_.read([&](auto& histogram, auto& entry) { add_entry(histogram, entry); });
    display_.add([&](HistogramTable& table) { table.add_dropped(dropped); });
    last_reading_ns_ = now_ns_;
  }

  const TraceInfo& info_;
  const HistogramSpec& spec_;
  HitKeys names_check_;
  HistDisplay display_;
  KernelTables tables_;
  std::map<std::pair<std::string, std::string>, NamedValue> values_;
  std::unordered_map<Tid, Thread> ended_;
  uint64_t now_ns_ = 0;
  uint64_t last_reading_ns_ = 0;
  uint64_t hits_of_renamed_ = 0;
};

}  // namespace

std::unique_ptr<View> make_hist_view(const ViewContext& context, const HistOptions& options) {
  if (context.capture != nullptr && !context.capture->plan().aggregation.histograms.empty()) {
    return std::make_unique<KernelHistView>(context, options);
  }
  return std::make_unique<HostHistView>(context, options);
}

}  // namespace zond
