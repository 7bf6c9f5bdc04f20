#include "output/latency_writer.h"

#include <fmt/core.h>

#include <variant>

#include "base/strings.h"
#include "base/units.h"
#include "output/json_text.h"
#include "output/record_writer.h"
#include "output/table.h"

namespace zond {
namespace {

using LatencyCell = std::variant<std::optional<uint64_t>, std::string>;

struct LatencyColumn {
  std::string_view key;    // times end in _ns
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
  if (kind.name == "wakeup") {
    columns.insert(columns.begin() + 1, {"tid", "Tid", [](Row row) { return number_cell(row.tid); }});
  }
  if (kind.name == "irq" || kind.name == "timerlat") {
    columns.insert(columns.begin() + 1, {"context", "Context", [](Row row) -> LatencyCell { return row.context; }});
  }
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
  if (kind.uses_tracer && !is_stack) columns.push_back({"cpu", "", [](Row row) { return number_cell(row.cpu); }});
  if (is_stack) columns.push_back({"bytes", "Bytes", [](Row row) { return number_cell(row.stack_bytes); }});
  return columns;
}

void write_latency_table(Output& output, std::vector<LatencyColumn> columns, const std::vector<LatencyRow>& rows) {
  std::erase_if(columns, [](const LatencyColumn& column) { return column.title.empty(); });
  std::vector<Table::Column> heads;
  for (const LatencyColumn& column : columns) {
    const bool is_text = std::holds_alternative<std::string>(column.cell({}));
    heads.push_back({std::string(column.title), is_text ? Table::Align::left : Table::Align::right});
  }
  Table table(heads);
  for (const LatencyRow& row : rows) {
    std::vector<std::string> cells;
    for (const LatencyColumn& column : columns) {
      const LatencyCell cell = column.cell(row);
      if (const auto* text = std::get_if<std::string>(&cell)) {
        cells.push_back(text->empty() ? "-" : *text);
      } else if (const auto number = std::get<0>(cell)) {
        cells.push_back(column.key.ends_with("_ns") ? describe_duration(*number) : std::to_string(*number));
      } else {
        cells.emplace_back("-");
      }
    }
    table.add(std::move(cells));
  }
  table.print(output);
}

void write_latency_records(Output& output, const LatencyKind& kind, const std::vector<LatencyRow>& rows) {
  const std::vector<LatencyColumn> columns = columns_of(kind);
  std::vector<std::string_view> keys = {"kind"};
  for (const LatencyColumn& column : columns) keys.push_back(column.key);
  RecordWriter records(output, "latency", keys);
  for (const LatencyRow& row : rows) {
    records.begin().text(kind.name);
    for (const LatencyColumn& column : columns) {
      const LatencyCell cell = column.cell(row);
      const auto* text = std::get_if<std::string>(&cell);
      text == nullptr ? records.number(std::get<0>(cell)) : text->empty() ? records.null() : records.text(*text);
    }
    records.end();
  }
}

void write_story_text(Output& output, const LatencyStory& story) {
  TextBuffer heading;
  heading.put("The worst: ");
  heading.put_printable(story.name);
  if (story.latency_ns) heading.put(", " + describe_duration(*story.latency_ns));
  if (story.cpu && !story.name.starts_with("CPU ")) heading.put(" on CPU " + std::to_string(*story.cpu));
  if (story.ts_ns)
    heading.put(fmt::format(", from {}.{:06}", *story.ts_ns / kSecond, *story.ts_ns % kSecond / kMicrosecond));
  TextBuffer& out = output.text();
  out.put('\n');
  output.put_heading(heading.view());
  for (const StoryStep& step : story.steps) {
    out.put(fmt::format("{:>11}  ", "+" + describe_duration(step.offset_ns)));
    out.put_printable(step.text);
    out.put('\n');
  }
  if (!story.steps.empty() && !story.trace.empty()) out.put('\n');
  for (const std::string& line : story.trace) {
    out.put_printable(line);
    out.put('\n');
    output.flush_if_full();
  }
}

std::string steps_as_json(const std::vector<StoryStep>& steps) {
  const auto number = [](const auto& value) { return value ? std::to_string(*value) : "null"; };
  std::vector<std::string> objects;
  objects.reserve(steps.size());
  for (const StoryStep& step : steps) {
    objects.push_back(fmt::format(R"({{"what":"{}","offset_ns":{},"duration_ns":{},"tid":{},"name":{},"text":{}}})",
                                  step.what, step.offset_ns, number(step.duration_ns), number(step.tid),
                                  step.name.empty() ? "null" : json_string(step.name), json_string(step.text)));
  }
  return "[" + join(objects, ",") + "]";
}

}  // namespace

void write_latencies(Output& output, const LatencyKind& kind, const LatencyReport& report) {
  if (output.format() == Format::text) {
    write_latency_table(output, columns_of(kind), report.rows);
    if (report.worst) write_story_text(output, *report.worst);
    return;
  }
  write_latency_records(output, kind, report.rows);
  if (output.format() != Format::json || !report.worst) return;
  const LatencyStory& story = *report.worst;
  RecordWriter worst(output, "worst", {"kind", "name", "ts_ns", "latency_ns", "cpu", "steps", "trace"});
  worst.begin().text(kind.name).text(story.name).number(story.ts_ns).number(story.latency_ns).number(story.cpu);
  worst.nested(steps_as_json(story.steps)).nested(json_strings(story.trace)).end();
}

}  // namespace zond
