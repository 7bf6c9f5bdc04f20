#include <fmt/format.h>

#include "base/strings.h"
#include "output/diagnostics.h"
#include "output/record_writer.h"
#include "output/table.h"
#include "output/tool_writers.h"

namespace zond {

void print_checks(Output& output, const std::vector<Check>& checks) {
  if (output.format() == Format::text) {
    Table table({{"Check", Table::Align::left}, {"OK", Table::Align::left}, {"Detail", Table::Align::left}});
    for (const Check& check : checks) {
      table.add({check.name, check.ok ? "yes" : "NO", check.detail});
      for (const std::string_view line : split(check.hint, '\n')) table.add({"", "", "-> " + std::string(line)});
    }
    return table.print(output);
  }
  RecordWriter records(output, "check", {"name", "ok", "detail", "hint"});
  for (const Check& check : checks) {
    records.begin().text(check.name).boolean(check.ok).text(check.detail);
    (check.hint.empty() ? records.null() : records.text(check.hint)).end();
  }
}

void print_costs(Output& output, const std::vector<ProbeCost>& costs) {
  if (output.format() == Format::text) {
    Table table(
        {{"Probe", Table::Align::left}, {"ns a hit", Table::Align::right}, {"To a tracepoint", Table::Align::right}});
    for (const ProbeCost& cost : costs) {
      table.add({cost.kind, cost.ns ? std::to_string(*cost.ns) : "?",
                 cost.relative ? fmt::format("{:.2f}", *cost.relative) : "?"});
    }
    table.print(output);
  } else {
    RecordWriter records(output, "overhead", {"kind", "ns", "relative"});
    for (const ProbeCost& cost : costs) {
      records.begin().text(cost.kind).number(cost.ns);
      const auto relative = [&](JsonWriter& json) { json.raw(fmt::format("{:.2f}", *cost.relative)); };
      (cost.relative ? records.nested(relative) : records.null()).end();
    }
  }
  output.flush();
  for (const ProbeCost& cost : costs) {
    if (!cost.problem.empty()) tell_user(cost.kind + " was not measured: " + cost.problem);
  }
}

}  // namespace zond
