#include "output/count_writer.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <set>

#include "base/units.h"
#include "output/diagnostics.h"
#include "output/table.h"

namespace zond {
namespace {

std::vector<std::string_view> count_keys(bool has_intervals) {
  std::vector<std::string_view> keys = {"name",   "cpu",    "hits",   "total_ns", "avg_ns", "variance_ns2",
                                        "min_ns", "p50_ns", "p99_ns", "max_ns",   "probe"};
  if (has_intervals) keys.emplace_back("ts_ns");
  keys.emplace_back("self_ns");  // Last, since programs may take CSV's columns by their places.
  return keys;
}

std::string time_cell(const std::optional<uint64_t>& ns) { return ns ? describe_duration(*ns) : "-"; }

std::string variance_cell(const std::optional<double>& ns2) {
  if (!ns2) return "-";
  const auto [unit, size] = *ns2 < 1e10   ? std::pair{"us", 1e6}
                            : *ns2 < 1e16 ? std::pair{"ms", 1e12}
                                          : std::pair{"s", 1e18};
  const double value = *ns2 / size;
  return fmt::format("{:.{}f} {}^2", value, value < 1 ? 3 : value < 10 ? 2 : value < 100 ? 1 : 0, unit);
}

Table empty_count_table(const std::string& heading, bool has_hosts = false) {
  std::vector<Table::Column> columns = {
      {heading, Table::Align::left}, {"Hit"}, {"Time"}, {"Self"}, {"Avg"}, {"s^2"}, {"Min"}, {"p50"}, {"p99"}, {"Max"}};
  if (has_hosts) columns.insert(columns.begin(), {"Host", Table::Align::left});
  return Table(columns);
}

}  // namespace

CountWriter::CountWriter(Output& output, bool has_intervals, bool counts_functions)
    : output_(output),
      records_(output, "count", count_keys(has_intervals)),
      heading_(counts_functions ? "Function" : "Probe"),
      has_intervals_(has_intervals) {}

void CountWriter::write(const std::vector<CountRow>& rows, std::optional<uint64_t> ts_ns) {
  if (output_.format() == Format::text) return write_tables(rows);
  for (const CountRow& row : rows) {
    records_.begin().text(row.name).number(row.cpu).number(row.hits).number(row.total_ns).number(row.avg_ns);
    records_.number(row.variance_ns2).number(row.min_ns).number(row.p50_ns).number(row.p99_ns).number(row.max_ns);
    row.typed.empty() ? records_.null() : records_.text(row.typed);
    if (has_intervals_) ts_ns ? records_.number(*ts_ns) : records_.omit();
    records_.number(row.self_ns).end();
  }
}

void CountWriter::write_tables(const std::vector<CountRow>& rows) {
  std::map<std::string, std::set<std::string>> probes_by_name;
  for (const CountRow& row : rows) probes_by_name[row.name].insert(row.typed);

  if (rows.empty()) empty_count_table(heading_).print(output_);
  for (auto row = rows.begin(); row != rows.end();) {
    const std::optional<uint32_t> cpu = row->cpu;
    if (row != rows.begin()) output_.text().put('\n');
    if (cpu) output_.put_heading("CPU " + std::to_string(*cpu));
    Table table = empty_count_table(heading_, !row->host.empty());
    for (; row != rows.end() && row->cpu == cpu; ++row) {
      const bool is_ambiguous = probes_by_name[row->name].size() > 1 && row->typed != row->name;
      std::vector<std::string> cells({is_ambiguous ? row->name + " (" + row->typed + ")" : row->name,
                                      std::to_string(row->hits), time_cell(row->total_ns), time_cell(row->self_ns),
                                      time_cell(row->avg_ns), variance_cell(row->variance_ns2), time_cell(row->min_ns),
                                      time_cell(row->p50_ns), time_cell(row->p99_ns), time_cell(row->max_ns)});
      if (!row->host.empty()) cells.insert(cells.begin(), row->host);
      table.add(std::move(cells));
    }
    table.print(output_);
  }
}

void tell_of_untimed_calls(std::vector<CountRow> rows) {
  constexpr size_t kMostNamed = 3;
  std::erase_if(rows, [](const CountRow& row) { return row.durations.count == 0 || row.durations.count >= row.hits; });
  if (rows.empty()) return;
  const size_t others = rows.size() - std::min(rows.size(), kMostNamed);
  arrange(rows, CountOrder::hits, kMostNamed);
  const auto parts =
      each_of(rows, [](auto& row) { return fmt::format("{} of {} of {}", row.durations.count, row.hits, row.name); });
  tell_user(fmt::format("only the calls that were seen to return are timed: {}{}", join(parts, ", "),
                        others == 0 ? "" : fmt::format(", and some of {} more", others)));
}

}  // namespace zond
