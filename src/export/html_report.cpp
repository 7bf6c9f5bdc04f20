#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/counts/counts.h"
#include "base/strings.h"
#include "base/units.h"
#include "export/exporter.h"
#include "export/flame_svg.h"
#include "export/safe_text.h"
#include "output/hits/hit_writer.h"

namespace zond {
namespace {

// A report is attached to a bug, so it stays small however long the recording is.
constexpr size_t kMostReportedRows = 1000;
constexpr size_t kMostReportedText = 512 * kKibibyte;

constexpr std::string_view kReportHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 14px/1.45 system-ui, sans-serif }
body { max-width: 1200px; margin: 2em auto; padding: 0 1em }
h2 { margin: 1.6em 0 .4em; font-size: 1.15em }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1.5em }
dt, p { color: GrayText }
dd { margin: 0; overflow-wrap: anywhere }
.warning { padding: .5em .8em; border-left: 4px solid #d33; background: #d332; color: inherit }
.scroll { max-height: 30em; overflow: auto; border: 1px solid #8884; border-radius: 4px }
table { width: 100%; border-collapse: collapse }
td, pre { font: 12px/1.5 ui-monospace, monospace }
td, th { padding: .15em .8em; text-align: right; white-space: nowrap }
td:first-child, th:first-child { text-align: left }
th { position: sticky; top: 0; background: Canvas }
th button { all: unset; cursor: pointer }
th button:focus-visible { outline: auto }
tbody tr:nth-child(odd) { background: #8881 }
pre { margin: 0; padding: .5em }
input { width: 20em; margin-bottom: .5em; font: inherit }
</style>
)";

constexpr std::string_view kReportScript = R"(<script>
for (const button of document.querySelectorAll('th button')) {
  button.onclick = () => {
    const column = button.parentNode.cellIndex;
    const body = button.closest('table').tBodies[0];
    const key = (row) => +row.cells[column].dataset.value;
    const byText = (a, b) => a.cells[column].textContent.localeCompare(b.cells[column].textContent);
    body.append(...[...body.rows].sort((a, b) => (isNaN(key(a)) ? byText(a, b) : key(b) - key(a))));
  };
}
const events = document.getElementById('events');
if (events) {
  const lines = events.textContent.split('\n');
  document.getElementById('search').oninput = ({ target }) => {
    events.textContent = lines.filter((line) => line.includes(target.value)).join('\n');
  };
}
</script>
</html>
)";

class HtmlExporter final : public Exporter, private TraceSink {
 public:
  explicit HtmlExporter(const ExportContext& context)
      : context_(context),
        out_(context.output.text()),
        info_(context.info),
        flame_(info_),
        lines_(-1, Format::text),
        line_writer_(lines_, info_) {}

  TraceSink& sink() override { return *this; }

  void finish(const TraceTotals& totals) override {
    out_.put(kReportHead);
    out_.put(fmt::format("<title>{0}</title>\n<h1>{0}</h1>\n", markup_text(context_.title)));
    write_facts(totals);
    profile_ ? write_functions() : write_counts();
    const Flame flame = flame_.flame();
    if (flame.width > 0) {
      out_.put("<h2>Flame graph</h2>\n");
      write_flame_svg(context_.output, flame,
                      profile_                ? "By task and stack"
                      : flame.measure.is_time ? "Time in calls"
                                              : "Hits by task and stack");
    }
    write_tasks();
    write_lines();
    out_.put(kReportScript);
  }

 private:
  struct Calls {
    uint64_t hits = 0;
    Distribution durations;
  };

  void note(Tid tid, uint64_t from_ns, uint64_t to_ns, uint64_t hits) {
    span_ = {std::min(span_.from_ns, from_ns), std::max(span_.to_ns, to_ns)};
    hits_by_task_[tid] += hits;
  }

  void on_hit(const Hit& hit) override {
    note(hit.event->tid, hit.event->ts_ns, hit.event->ts_ns, hit.counts() ? 1 : 0);
    counts_.add(hit);
    flame_.add(hit);
    lines_.text().size() < kMostReportedText ? line_writer_.on_hit(hit) : void(++lines_left_out_);
  }

  void on_tree(const CallTree& tree) override {
    flame_.add(tree);
    for (const Call& call : tree.calls) {
      Calls& calls = calls_[call.function];
      if (!call.began_earlier) ++calls.hits;
      if (call.has_returned() && info_.has_durations) calls.durations.add(call.duration_ns);
    }
    const auto is_new = [](const Call& call) { return !call.began_earlier; };
    const Call& root = tree.calls.front();
    note(tree.tid, root.ts_ns, std::max(root.ts_ns, root.end_ns), std::ranges::count_if(tree.calls, is_new));
  }

  // Its samples would make dull lines and counts.
  void on_profile(const Profile& profile) override {
    flame_.add(profile);
    profile_ = {profile.measure, profile.functions()};
    lines_.text().clear();
    hits_by_task_.clear();
    for (const ProfileRow& row : profile.rows) hits_by_task_[row.tid] += row.hits;
  }

  void on_loss(const Loss& loss) override {
    ++gaps_;
    if (lines_.text().size() < kMostReportedText) line_writer_.on_loss(loss);
  }

  void write_facts(const TraceTotals& totals) {
    if (gaps_ + totals.lost + totals.missed + totals.unparsed > 0) {
      out_.put(fmt::format(
          "<p class=\"warning\">The results are incomplete: {} lost in {}, {} missed, {} not understood.</p>\n",
          count_of(totals.lost, "event"), count_of(gaps_, "gap"), count_of(totals.missed, "hit"),
          count_of(totals.unparsed, "record")));
    }
    if (!totals.flaw.empty())
      out_.put(fmt::format("<p class=\"warning\">The recording is cut short: {}.</p>\n", markup_text(totals.flaw)));
    const RecordingFacts& facts = context_.facts;
    const bool has_length = span_.from_ns <= span_.to_ns && info_.has_times && info_.counts_nanoseconds();
    const std::pair<std::string_view, std::string> lines[] = {
        {"Command", facts.command},
        {"Kernel", std::string(trim(info_.release + " " + info_.machine))},
        {"CPUs", std::to_string(info_.cpu_count)},
        {"Length", has_length ? describe_duration(span_.to_ns - span_.from_ns) : ""},
        {"File", facts.format.empty() ? "" : facts.format + ", " + describe_size(facts.file_size)},
        {"Lost events", totals.flaw.empty() ? std::to_string(totals.lost) : "not known"}};
    out_.put("<dl>\n");
    for (const auto& [name, value] : lines) {
      if (!value.empty()) out_.put(fmt::format("<dt>{}</dt><dd>{}</dd>\n", name, markup_text(value)));
    }
    out_.put("</dl>\n");
  }

  void open_table(std::string_view title, size_t rows, std::string_view columns) {
    out_.put(fmt::format("<h2>{}</h2>\n", title));
    if (rows > kMostReportedRows)
      out_.put(fmt::format("<p>The {} with most hits, of {}.</p>\n", kMostReportedRows, rows));
    out_.put("<div class=\"scroll\"><table><thead><tr>");
    for (const std::string_view column : split_words(columns)) out_.put(fmt::format("<th><button>{}</button>", column));
    out_.put("<tbody>");
  }

  void open_row(std::string_view name, uint64_t hits) {
    out_.put(fmt::format("\n<tr><td>{0}<td data-value=\"{1}\">{1}", markup_text(name), hits));
  }

  std::vector<CountRow> count_rows() const {
    std::map<std::string_view, Calls> by_name;
    for (const auto& [function, calls] : calls_) {
      by_name[function->name].hits += calls.hits;
      by_name[function->name].durations.merge(calls.durations);
    }
    std::vector<CountRow> rows = counts_.rows();
    for (const auto& [name, calls] : by_name) {
      CountRow& row = rows.emplace_back(CountRow{.name = std::string(name), .hits = calls.hits});
      row.set_times(calls.durations.moments());
      if (!row.total_ns) continue;
      row.p50_ns = calls.durations.percentile(50);
      row.p99_ns = calls.durations.percentile(99);
      row.max_ns = calls.durations.max();
    }
    return rows;
  }

  void write_counts() {
    std::vector<CountRow> rows = count_rows();
    if (rows.empty()) return out_.put("<p>There are no events.</p>\n");
    open_table("Counts", rows.size(), "Name Hits Time Avg p50 p99 Max");
    arrange(rows, CountOrder::hits, kMostReportedRows);
    for (const CountRow& row : rows) {
      open_row(row.name, row.hits);
      for (const auto& ns : {row.total_ns, row.avg_ns, row.p50_ns, row.p99_ns, row.max_ns})
        out_.put(fmt::format("<td data-value=\"{}\">{}", ns.value_or(0), ns ? describe_duration(*ns) : "-"));
    }
    out_.put("</table></div>\n");
  }

  void write_functions() {
    const auto& [measure, functions] = *profile_;
    open_table("Functions", functions.size(), "Function Hits Self Total Object");
    for (const FunctionRow& row : std::span(functions).first(std::min(functions.size(), kMostReportedRows))) {
      open_row(row.name, row.self.hits);
      for (const uint64_t amount : {row.self.amount, row.total.amount})
        out_.put(fmt::format("<td data-value=\"{}\">{}", amount, markup_text(measure.describe(amount))));
      out_.put("<td>" + markup_text(row.object));
    }
    out_.put("</table></div>\n");
  }

  void write_tasks() {
    std::vector<CountRow> rows;
    rows.reserve(hits_by_task_.size());
    for (const auto& [tid, hits] : hits_by_task_) {
      if (tid >= 0)
        rows.push_back({.name = fmt::format("{}-{}", info_.tasks.name(tid, UINT64_MAX), tid), .hits = hits});
    }
    if (rows.empty()) return;
    open_table("Tasks", rows.size(), "Task Hits");
    arrange(rows, CountOrder::hits, kMostReportedRows);
    for (const CountRow& row : rows) open_row(row.name, row.hits);
    out_.put("</table></div>\n");
  }

  void write_lines() {
    if (lines_.text().size() == 0) return;
    out_.put("<h2>Events</h2>\n");
    if (lines_left_out_ > 0)
      out_.put(fmt::format("<p>The first {}. The tables and the graph cover all.</p>\n", line_writer_.written()));
    out_.put(R"(<input id="search" type="search" placeholder="Search" aria-label="Search the events">)");
    out_.put(R"(<div class="scroll"><pre id="events">)");
    for (const std::string_view line : split(lines_.text().view(), '\n')) out_.put(markup_text(line) + "\n");
    out_.put("</pre></div>\n");
  }

  ExportContext context_;
  TextBuffer& out_;
  const TraceInfo& info_;
  Counts counts_{false};
  std::map<const GraphFunction*, Calls> calls_;
  FlameBuilder flame_;
  std::optional<std::pair<Measure, std::vector<FunctionRow>>> profile_;
  std::map<Tid, uint64_t> hits_by_task_;
  Output lines_;
  HitWriter line_writer_;
  uint64_t lines_left_out_ = 0;
  uint64_t gaps_ = 0;
  TimeRange span_{UINT64_MAX, 0};
};

}  // namespace

std::unique_ptr<Exporter> make_html_exporter(const ExportContext& context) {
  return std::make_unique<HtmlExporter>(context);
}

}  // namespace zond
