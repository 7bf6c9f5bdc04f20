#include "analysis/counts/graph_call_counter.h"
#include "base/batch_worker.h"
#include "decode/watch_event.h"
#include "output/count_writer.h"
#include "output/diagnostics.h"
#include "output/intervals.h"
#include "run/views/view.h"

namespace zond {
namespace {

// Whether the rows can only be functions, and no tracepoints or other probes.
bool counts_functions(const TraceInfo& info) {
  const auto is_function = [&](const ProbeEvent& probe) {
    if (probe.role == ProbeEvent::Role::context || chooses_functions(probe)) return true;
    const EventFormat* format = probe.span ? nullptr : info.formats.find(probe.system, probe.event);
    const bool is_kprobe_or_uprobe =
        format != nullptr && (format->kind == EventKind::probe || format->kind == EventKind::return_probe);
    return is_kprobe_or_uprobe && !probe.name.starts_with("usdt:") && !probe.name.starts_with("syscall:") &&
           !is_watch_event(*format);
  };
  if (!info.probes.empty()) return std::ranges::all_of(info.probes, is_function);
  const auto& formats = info.formats.all();
  return std::ranges::none_of(
      formats, [](const auto& format) { return format->system != "ftrace" && format->kind == EventKind::tracepoint; });
}

// What one of several targets reports.
struct TargetCounts {
  bool are_functions = false;
  std::vector<CountRow> rows;
  void members(auto& visit) { visit(are_functions, rows); }
};

// When and how the tables are shown.
class CountDisplay {
 public:
  CountDisplay(const CountQuestion& asked, const ViewContext& context)
      : output_(context.output),
        asked_(asked),
        report_(context.report),
        are_functions_(counts_functions(context.info)),
        intervals_(output_, asked.interval_ns),
        writer_(output_, has_intervals(), are_functions_) {}

  bool has_intervals() const { return intervals_.are_on(); }
  bool interval_ends_by(uint64_t ts_ns) { return intervals_.end_by(ts_ns); }
  void show_interval(std::vector<CountRow> rows) { show_part(std::move(rows), intervals_.begin_showing()); }

  void show_end(std::vector<CountRow> last_interval, std::vector<CountRow> whole_run) {
    if (report_ != nullptr) wire::Encoder{*report_}(TargetCounts{are_functions_, whole_run});
    if (has_intervals() && !last_interval.empty() && !intervals_.redraws())
      show_part(std::move(last_interval), intervals_.begin_showing_last());
    if ((report_ != nullptr && output_.format() == Format::text) || !intervals_.begin_showing_all()) return;
    arrange(whole_run, asked_.order, asked_.top);
    writer_.write(whole_run);
    output_.flush();
  }

 private:
  // How many rows each table can have without the screen scrolling.
  size_t rows_that_fit(const std::vector<CountRow>& rows) const {
    std::set<std::optional<uint32_t>> tables;
    for (const CountRow& row : rows) tables.insert(row.cpu);
    const size_t lines = (std::max<size_t>(output_.terminal_rows(), 2) - 2) / std::max<size_t>(tables.size(), 1);
    const size_t frame = asked_.per_cpu ? 3 : 1;
    return std::max(lines, frame + 1) - frame;
  }

  void show_part(std::vector<CountRow> rows, uint64_t until_ns) {
    std::optional<size_t> top = asked_.top;
    if (intervals_.redraws()) top = std::min(top.value_or(SIZE_MAX), rows_that_fit(rows));
    arrange(rows, asked_.order, top);
    writer_.write(rows, until_ns);
  }

  Output& output_;
  CountQuestion asked_;
  std::string* report_;
  bool are_functions_;
  Intervals intervals_;
  CountWriter writer_;
};

class CountView final : public TotalsView {
 public:
  CountView(const CountQuestion& asked, const ViewContext& context)
      : TotalsView(context.info, context.question, false, context.source.totals()),
        is_live_(context.is_live()),
        display_(asked, context),
        whole_run_(asked.per_cpu),
        interval_(asked.per_cpu),
        hits_([this](const std::vector<CountedHit>& hits) { add(hits); }) {
    if (!is_live_ && !display_.has_intervals() && context.question.scope.cpus.empty() &&
        GraphCallCounter::can_count(context.info, assembler()))
      graph_calls_.emplace(context.info, assembler(), hits_);
  }

  EventSink& sink() override { return graph_calls_ ? *graph_calls_ : TotalsView::sink(); }
  uint64_t event_count() const override { return TotalsView::event_count() + graph_records(); }
  bool is_empty_unexplained() const override { return TotalsView::is_empty_unexplained() && graph_records() == 0; }

  bool prints_as_it_goes() const override { return true; }

 private:
  uint64_t graph_records() const { return graph_calls_ ? graph_calls_->record_count() : 0; }

  void add(const auto& counted) {
    whole_run_.add(counted);
    if (display_.has_intervals()) interval_.add(counted);
  }

  void on_hit(const Hit& hit) override {
    if (display_.has_intervals()) on_time(hit.event->ts_ns);
    if (!is_live_) return hits_.add(hit);
    // A capture leaves out only this thread of zond, and would see another one wake.
    CountedHit counted(hit);
    counted.counts &= reader() == nullptr || !reader()->leaves_times_to_events();
    add(counted);
  }

  void on_total(const Total& total) override {
    hits_.catch_up();
    add(total);
  }
  void on_dropped(uint64_t hits) override { dropped_ += hits; }

  void on_time(uint64_t ts_ns) override {
    const bool ends_interval = display_.interval_ends_by(ts_ns);
    read_totals(ts_ns, ends_interval);
    if (!ends_interval) return;
    hits_.catch_up();
    display_.show_interval(interval_.rows());
    interval_.clear();
  }

  void on_end() override {
    hits_.catch_up();
    const std::vector<CountRow> rows = whole_run_.rows();
    display_.show_end(interval_.rows(), rows);
    tell_of_untimed_calls(rows.empty() || !rows.front().cpu ? rows : whole_run_.summed_rows());
    if (dropped_ > 0) tell_user("the kernel dropped " + count_of(dropped_, "hit") + ", so the results are incomplete");
  }

  bool is_live_;
  CountDisplay display_;
  Counts whole_run_;
  Counts interval_;
  uint64_t dropped_ = 0;
  BatchWorker<CountedHit> hits_;  // Counting is mostly cache misses, which another core can wait for.
  std::optional<GraphCallCounter> graph_calls_;
};

}  // namespace

std::unique_ptr<View> make_view(const CountQuestion& asked, const ViewContext& context) {
  return std::make_unique<CountView>(asked, context);
}

void write_totals(const CountQuestion& asked, Output& output, HostColumn& column,
                  const std::vector<TargetReport>& reports) {
  SummedCounts sums;
  std::vector<CountRow> table;
  bool all_are_functions = true;
  for (const TargetReport& report : reports) {
    TargetCounts counts;
    wire::Decoder{report.bytes}(counts);
    all_are_functions &= counts.are_functions;
    for (CountRow& row : counts.rows) {
      sums.add(row);
      row.host = report.host;
    }
    arrange(counts.rows, asked.order, asked.top);
    table.insert(table.end(), counts.rows.begin(), counts.rows.end());
  }
  std::vector<CountRow> totals = sums.rows();
  for (CountRow& row : totals) row.host = "(total)";
  arrange(totals, asked.order, asked.top);
  if (output.format() == Format::text) {
    std::ranges::stable_sort(table, {}, &CountRow::cpu);
    table.insert(table.end(), totals.begin(), totals.end());
    return CountWriter(output, false, all_are_functions).write(table);
  }
  Output records(-1, output.format());
  CountWriter(records, asked.interval_ns != 0, all_are_functions).write(totals);
  column.add("", records.text().view());
}

}  // namespace zond
