#include "analysis/hist/total_keys.h"
#include "output/diagnostics.h"
#include "output/histogram_writer.h"
#include "output/intervals.h"
#include "run/views/view.h"

namespace zond {
namespace {

// The whole run's table and the present interval's, and when each is shown.
class HistDisplay {
 public:
  HistDisplay(const HistQuestion& asked, const ViewContext& context)
      : output_(context.output),
        info_(context.info),
        spec_(asked.spec),
        top_(asked.top),
        intervals_(context.output, asked.interval_ns),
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
    if (output_.format() == Format::json)
      RecordWriter(output_, "aggregation", {"where", "dropped"}).begin().text(where).number(whole.dropped).end();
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

class HostHistView final : public HitView {
 public:
  HostHistView(const HistQuestion& asked, const ViewContext& context)
      : HitView(context.info, context.question, asked.spec.uses_stacks()),
        spec_(asked.spec),
        keys_(context.info, spec_),
        display_(asked, context) {
    if (context.is_live())
      tell_user({"aggregating on the host, because " + context.facts.why_on_host, "", Diagnostic::Kind::method});
  }

  uint64_t event_count() const override { return hits_; }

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
  uint64_t hits_ = 0;
  uint64_t without_value_ = 0;
};

class KernelHistView final : public TotalsView {
 public:
  KernelHistView(const HistQuestion& asked, const ViewContext& context, std::unique_ptr<TotalsReader> totals)
      : TotalsView(std::move(totals)), keys_(context.info, asked.spec), display_(asked, context) {
    tell_user({"aggregating in the kernel", "", Diagnostic::Kind::method});
  }

 private:
  void on_time(uint64_t ts_ns) override {
    if (!display_.interval_ends_by(ts_ns)) return;
    read();
    last_reading_ns_ = ts_ns;
    display_.show_interval();
  }

  void on_task_end(Tid tid) override { keys_.on_task_end(tid); }

  void on_end() override {
    display_.show_end("kernel");
    if (keys_.hits_of_renamed_tasks() == 0) return;
    tell_user(count_of(keys_.hits_of_renamed_tasks(), "hit") +
                  " came from tasks that were renamed meanwhile, as by an exec, and all count under their last name",
              "--engine host tells the names apart");
  }

  void read() override {
    const uint64_t dropped = read_totals([&](const Total& total) {
      PackedKey key = keys_.key_of(total, last_reading_ns_);
      display_.add([&](HistogramTable& table) {
        table.add_bucket(key, total.bucket, keys_.is_signed(total), total.hits, total.sum);
      });
    });
    display_.add([&](HistogramTable& table) { table.add_dropped(dropped); });
  }

  TotalKeys keys_;
  HistDisplay display_;
  uint64_t last_reading_ns_ = 0;
};

}  // namespace

std::unique_ptr<View> make_view(const HistQuestion& asked, const ViewContext& context) {
  auto totals = context.is_live() ? context.source.totals() : nullptr;  // A saved profile has no keys.
  if (totals) return std::make_unique<KernelHistView>(asked, context, std::move(totals));
  return std::make_unique<HostHistView>(asked, context);
}

}  // namespace zond
