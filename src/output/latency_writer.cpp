#include "output/latency_writer.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <variant>

#include "analysis/latency/analysis.h"
#include "base/units.h"
#include "output/diagnostics.h"
#include "output/histogram_writer.h"
#include "output/record_writer.h"
#include "output/table.h"

namespace zond {
namespace {

using LatencyCell = std::variant<std::optional<uint64_t>, std::string, std::vector<std::string>>;

struct LatencyColumn {
  std::string key;         // times end in _ns
  std::string_view title;  // empty where people do not need it
  LatencyCell (*cell)(const LatencyRow&);
};

template <typename T>
LatencyCell number_cell(const std::optional<T>& value) {
  return value ? std::optional<uint64_t>(*value) : std::nullopt;
}

std::vector<LatencyColumn> columns_of(const LatencyKind& kind) {
  using Row = const LatencyRow&;
  const bool is_work = kind.name == "workqueue";
  const bool is_stack = kind.name == "stack";
  const auto title = [&](std::string_view usual, std::string_view of_work) {
    return is_stack ? "" : is_work ? of_work : usual;
  };
  std::vector<LatencyColumn> columns = {
      {"name", kind.row_title, [](Row row) -> LatencyCell { return row.name; }},
      {"hits", title("Hit", "Hit"), [](Row row) { return number_cell(row.hits); }},
      {"p50_ns", title("p50", "Wait p50"), [](Row row) { return number_cell(row.latency.p50_ns); }},
      {"p99_ns", title("p99", "Wait p99"), [](Row row) { return number_cell(row.latency.p99_ns); }},
      {"max_ns", title("Max", "Wait max"), [](Row row) { return number_cell(row.latency.max_ns); }}};
  const auto commonest = [](Row row) -> LatencyCell { return row.commonest; };
  if (kind.name == "wakeup")
    columns.insert(columns.begin() + 1, {"tid", "Tid", [](Row row) { return number_cell(row.tid); }});
  if (kind.name == "irq" || kind.name == "timerlat")
    columns.insert(columns.begin() + 1, {"context", "Context", [](Row row) -> LatencyCell { return row.context; }});
  if (is_work) {
    columns.insert(columns.end(), {{"run_p50_ns", "Run p50", [](Row row) { return number_cell(row.run.p50_ns); }},
                                   {"run_p99_ns", "Run p99", [](Row row) { return number_cell(row.run.p99_ns); }},
                                   {"run_max_ns", "Run max", [](Row row) { return number_cell(row.run.max_ns); }},
                                   {"queued_by", "Mostly queued by", commonest}});
  }
  if (kind.name == "syscall" || kind.name == "block") {
    columns.insert(columns.end(), {{"errors", "Errors", [](Row row) { return number_cell(std::optional(row.errors)); }},
                                   {"errno", "Mostly", commonest}});
  }
  if (kind.name == "lock") {
    columns.insert(columns.begin() + 1, {"lock_type", "Type", [](Row row) -> LatencyCell { return row.context; }});
    columns.insert(columns.end(), {{"total_ns", "Total", [](Row row) { return number_cell(row.total_ns); }},
                                   {"caller", "Caller", [](Row row) -> LatencyCell { return row.caller; }},
                                   {"user_stack", "", [](Row row) -> LatencyCell { return row.user_stack; }}});
  }
  if (kind.source != LatencyKind::Source::tracepoints && !is_stack)
    columns.push_back({"cpu", "", [](Row row) { return number_cell(row.cpu); }});
  if (is_stack) columns.push_back({"bytes", "Bytes", [](Row row) { return number_cell(row.stack_bytes); }});
  return columns;
}

void write_latency_table(Output& output, std::vector<LatencyColumn> columns, const LatencyReport& report) {
  std::erase_if(columns, [](const LatencyColumn& column) { return column.title.empty(); });
  std::vector<Table::Column> heads;
  for (const LatencyColumn& column : columns) {
    const bool is_text = std::holds_alternative<std::string>(column.cell({}));
    heads.push_back({std::string(column.title), is_text ? Table::Align::left : Table::Align::right});
  }
  Table table(heads);
  for (const LatencyRow& row : report.rows) {
    std::vector<std::string> cells;
    for (const LatencyColumn& column : columns) {
      const LatencyCell cell = column.cell(row);
      if (const auto* text = std::get_if<std::string>(&cell)) {
        cells.push_back(text->empty() ? "-" : *text);
      } else if (const auto number = std::get<0>(cell)) {
        cells.push_back(column.key.ends_with("_ns") ? describe_latency(*number, report.is_in_ticks)
                                                    : std::to_string(*number));
      } else {
        cells.emplace_back("-");
      }
    }
    table.add(std::move(cells));
  }
  table.print(output);
}

// Each time is unknown, and a key of the same name has the ticks.
void turn_times_into_ticks(std::vector<LatencyColumn>& columns) {
  for (size_t i = 0, count = columns.size(); i < count; ++i) {
    if (!columns[i].key.ends_with("_ns")) continue;
    columns.push_back({columns[i].key.substr(0, columns[i].key.size() - 2) + "ticks", "", columns[i].cell});
    columns[i].cell = [](const LatencyRow& /*row*/) { return LatencyCell(); };
  }
}

void write_latency_records(Output& output, const LatencyKind& kind, const LatencyReport& report) {
  std::vector<LatencyColumn> columns = columns_of(kind);
  if (report.is_in_ticks) turn_times_into_ticks(columns);
  std::vector<std::string_view> keys = {"kind"};
  for (const LatencyColumn& column : columns) keys.push_back(column.key);
  RecordWriter records(output, "latency", keys);
  for (const LatencyRow& row : report.rows) {
    records.begin().text(kind.name);
    for (const LatencyColumn& column : columns) {
      const LatencyCell cell = column.cell(row);
      if (const auto* text = std::get_if<std::string>(&cell)) {
        records.text_or_null(*text);
      } else {
        cell.index() == 0 ? records.number(std::get<0>(cell)) : records.texts(std::get<2>(cell));
      }
    }
    records.end();
  }
}

void write_histograms(Output& output, const LatencyKind& kind, const LatencyReport& report) {
  Histogram histogram;
  const auto add = [&](const std::string& name, const std::vector<Bucket>& buckets) {
    HistogramRow row{.key = {{KeyValue::Kind::text, 0, name}}, .buckets = buckets};
    for (const Bucket& bucket : buckets) row.hits += bucket.hits;
    if (row.hits > 0) histogram.rows.push_back(std::move(row));
  };
  for (const LatencyRow& row : report.rows) add(row.tid ? task_label(row.name, *row.tid) : row.name, row.histogram);
  add("(all)", report.histogram);
  if (histogram.rows.size() == 2 && histogram.rows[0].hits == histogram.rows[1].hits) histogram.rows.pop_back();
  if (histogram.rows.empty() && !report.rows.empty())
    return tell_user(fmt::format("there is no histogram: the {} tracer keeps only its worst case", kind.name));
  if (output.format() == Format::text) output.text().put('\n');
  const HistogramSpec spec{.keys = {"name"}, .of = report.is_in_ticks ? "ticks" : "duration"};
  HistogramWriter(output, spec, false).write(histogram);
}

void write_story_text(Output& output, const LatencyStory& story, bool is_in_ticks) {
  TextBuffer heading;
  heading.put("The worst: ");
  heading.put_printable(story.name);
  if (story.latency_ns) heading.put(", " + describe_latency(*story.latency_ns, is_in_ticks));
  if (story.cpu && !story.name.starts_with("CPU ")) heading.put(" on CPU " + std::to_string(*story.cpu));
  if (story.ts_ns)
    heading.put(fmt::format(", from {}.{:06}", *story.ts_ns / kSecond, *story.ts_ns % kSecond / kMicrosecond));
  TextBuffer& out = output.text();
  out.put('\n');
  output.put_heading(heading.view());
  for (const StoryStep& step : story.steps) {
    out.put(fmt::format("{:>{}}  ", "+" + describe_latency(step.offset_ns, is_in_ticks), is_in_ticks ? 16 : 11));
    out.put_line(step.text);
  }
  if (!story.steps.empty() && !story.trace.empty()) out.put('\n');
  for (const std::string& line : story.trace) {
    out.put_line(line);
    output.flush_if_full();
  }
}

void put_steps(JsonWriter& json, const std::vector<StoryStep>& steps, bool is_in_ticks) {
  json.open('[');
  for (const StoryStep& step : steps) {
    json.open('{').member("what", step.what);
    if (is_in_ticks) json.key("offset_ns").null().key("duration_ns").null();
    json.member(is_in_ticks ? "offset_ticks" : "offset_ns", step.offset_ns);
    json.member(is_in_ticks ? "duration_ticks" : "duration_ns", step.duration_ns).member("tid", step.tid).key("name");
    (step.name.empty() ? json.null() : json.value(step.name)).member("text", step.text);
    if (step.parts.size() > 1 && !is_in_ticks) {
      json.key("parts").open('[');
      for (const auto& [offset_ns, duration_ns] : step.parts)
        json.open('{').member("offset_ns", offset_ns).member("duration_ns", duration_ns).close('}');
      json.close(']');
    }
    json.close('}');
  }
  json.close(']');
}

void write_worst_record(Output& output, const LatencyKind& kind, const LatencyStory& story, bool is_in_ticks) {
  RecordWriter worst(output, "worst",
                     {"kind", "name", "ts_ns", "latency_ns", "cpu", "steps", "trace", "latency_ticks"});
  worst.begin().text(kind.name).text(story.name).number(story.ts_ns);
  (is_in_ticks ? worst.null() : worst.number(story.latency_ns)).number(story.cpu);
  worst.nested([&](JsonWriter& json) { put_steps(json, story.steps, is_in_ticks); }).texts(story.trace);
  (is_in_ticks ? worst.number(story.latency_ns) : worst.omit()).end();
}

}  // namespace

void write_latencies(Output& output, const LatencyQuestion& asked, LatencyReport report) {
  const LatencyKind& kind = asked.kind;
  const size_t rows = report.rows.size();
  report.rows.resize(std::min(rows, asked.top.value_or(rows)));
  const bool is_text = output.format() == Format::text;
  if (is_text) write_latency_table(output, columns_of(kind), report);
  if (!is_text && !(asked.shows_histograms && output.format() == Format::csv))
    write_latency_records(output, kind, report);
  if (asked.shows_histograms) write_histograms(output, kind, report);
  if (report.worst && is_text) write_story_text(output, *report.worst, report.is_in_ticks);
  if (report.worst && output.format() == Format::json)
    write_worst_record(output, kind, *report.worst, report.is_in_ticks);
  output.flush();
  if (rows == 0)
    tell_user(fmt::format("no {} latency was measured: none both began and ended during the capture", kind.name));
  if (rows > LatencyAnalysis::kMostRows)
    tell_user("the table is full at " + count_of(LatencyAnalysis::kMostRows, "row") + ": the rest are in (others)");
  if (report.untimed > 0)
    tell_user(count_of(report.untimed, "event") + " came while too many were in progress, and are left out");
}

}  // namespace zond
