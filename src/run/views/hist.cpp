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
  HistDisplay(const HistQuestion& asked, const ViewContext& context, const HitKeys& keys)
      : output_(context.output),
        info_(context.info),
        spec_(asked.spec),
        asked_(asked),
        keys_(keys),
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
    size_t rows = asked_.top.value_or(SIZE_MAX);
    if (ts_ns && intervals_.redraws()) {
      const size_t lines = std::max<size_t>(output_.terminal_rows(), 4) - 3;
      rows = std::min(rows, spec_.of.empty() && !spec_.shows_stacks() ? lines : std::max<size_t>(lines / 12, 1));
    }
    for (size_t i = 0; i < spec_.sums.size(); ++i) histogram.are_sums_signed[i] = keys_.is_signed(spec_.sums[i]);
    histogram.sort_by(asked_.order, spec_);
    histogram.rows.resize(std::min(histogram.rows.size(), rows));
    writer_.write(histogram, ts_ns);
  }

  Output& output_;
  const TraceInfo& info_;
  const HistogramSpec& spec_;
  const HistQuestion& asked_;
  const HitKeys& keys_;
  Intervals intervals_;
  HistogramWriter writer_;
  HistogramTable whole_run_;
  HistogramTable interval_;
};

class HistView final : public TotalsView {
 public:
  // A saved profile has no keys.
  HistView(const HistQuestion& asked, const ViewContext& context)
      : TotalsView(context.info, context.question, asked.spec.uses_stacks(),
                   context.is_live() ? context.source.totals() : nullptr),
        spec_(asked.spec),
        hit_keys_(context.info, spec_),
        total_keys_(context.info, spec_),
        display_(asked, context, hit_keys_) {
    if (!context.is_live()) return;
    tell_user({reader() != nullptr ? "aggregating in the kernel"
                                   : "aggregating on the host, because " + context.facts.why_on_host,
               "", Diagnostic::Kind::method});
  }

  uint64_t event_count() const override { return hits_; }

 private:
  void on_hit(const Hit& hit) override {
    HitKeys::Sample* sample = hit_keys_.sample_of(hit);
    if (sample == nullptr) return;
    on_time(hit.event->ts_ns);
    ++(sample->value ? hits_ : without_value_);
    if (!sample->value) return;
    without_summand_ += sample->lacks_a_summand ? 1 : 0;
    display_.add(
        [&](HistogramTable& table) { table.add_value(sample->key, *sample->value, sample->is_signed, sample->sums); });
  }

  void on_total(const Total& total) override {
    (total.has_value ? hits_ : without_value_) += total.hits;
    if (!total.has_value) return;
    without_summand_ += total.lacks_a_summand ? total.hits : 0;
    Sums sums{};
    std::ranges::copy(total.sums, sums.begin());
    PackedKey key = total_keys_.key_of(total, last_showing_ns_);
    display_.add([&](HistogramTable& table) {
      table.add_bucket(key, total.bucket, total_keys_.is_signed(total), total.hits, total.sum, sums);
    });
  }

  void on_dropped(uint64_t hits) override {
    display_.add([&](HistogramTable& table) { table.add_dropped(hits); });
  }

  void on_time(uint64_t ts_ns) override {
    const bool ends_interval = display_.interval_ends_by(ts_ns);
    read_totals(ts_ns, ends_interval);
    if (!ends_interval) return;
    last_showing_ns_ = ts_ns;
    display_.show_interval();
  }

  void on_task_end(Tid tid) override {
    if (reader() != nullptr) total_keys_.on_task_end(tid);
  }

  void on_end() override {
    display_.show_end(reader() != nullptr ? "kernel" : "host");
    if (without_value_ > 0)
      tell_user("left out " + count_of(without_value_, "hit") + " whose " + spec_.of + " is not known");
    if (without_summand_ > 0)
      tell_user("the sums lack a value that is not known in " + count_of(without_summand_, "hit"));
    if (total_keys_.hits_of_renamed_tasks() == 0) return;
    tell_user(count_of(total_keys_.hits_of_renamed_tasks(), "hit") +
                  " came from tasks that were renamed meanwhile, as by an exec, and all count under their last name",
              "--engine host tells the names apart");
  }

  const HistogramSpec& spec_;
  HitKeys hit_keys_;
  TotalKeys total_keys_;
  HistDisplay display_;
  uint64_t hits_ = 0;
  uint64_t without_value_ = 0;
  uint64_t without_summand_ = 0;
  uint64_t last_showing_ns_ = 0;
};

}  // namespace

std::unique_ptr<View> make_view(const HistQuestion& asked, const ViewContext& context) {
  return std::make_unique<HistView>(asked, context);
}

}  // namespace zond
