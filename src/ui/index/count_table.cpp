#include <algorithm>

#include "base/json_writer.h"
#include "base/strings.h"
#include "ui/index/views.h"

namespace zond {
namespace {

CountOrder count_order_named(const std::string& name) {
  const auto names = split_words("hits time self avg variance min p50 p99 max name");
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? CountOrder::hits : static_cast<CountOrder>(found - names.begin());
}

// What to type to probe the row alone, and whether `graph` would take that.
std::pair<std::string, bool> probe_of_row(const TraceInfo& info, const CountRow& row) {
  for (const auto& format : info.formats.all()) {
    if (format->name != row.name || format->kind != EventKind::tracepoint) continue;
    return {format->system == kTextSystem ? "" : format->system + ":" + row.name, false};
  }
  // Of a program's graph, only the roots have a probe that names their binary.
  const auto is_of_program = [&](const ProbeEvent& probe) {
    return probe.graph && probe.name == row.name && !chooses_functions(probe);
  };
  if (std::ranges::any_of(info.probes, is_of_program)) return {row.typed, true};
  if (info.symbols.find_by_name(row.name) != nullptr) return {row.name, true};
  return {contains(row.name, ":") ? row.name : row.typed, false};
}

}  // namespace

std::string counts_json(const TraceIndex& index, const Parameters& query) {
  std::vector<CountRow> rows = query.flag("perCpu") ? index.cpu_counts : index.summed_counts;
  const std::string search = query.text("search");
  std::erase_if(rows, [&](const CountRow& row) { return !contains(row.name, search); });
  arrange(rows, count_order_named(query.text("sort")), std::nullopt);
  if (query.flag("reverse")) {
    std::ranges::reverse(rows);
    std::stable_sort(rows.begin(), rows.end(), [](auto& a, auto& b) { return a.cpu < b.cpu; });
  }

  uint64_t most_hits = 0;
  for (const CountRow& row : rows) most_hits = std::max(most_hits, row.hits);
  const size_t first = query.number("first", 0, rows.size());
  const size_t end = std::min<size_t>(rows.size(), first + query.number("count", 50, kMostRowsAsked));
  JsonWriter json;
  json.open('{').member("total", rows.size()).member("first", first).member("mostHits", most_hits);
  json.key("rows").open('[');
  for (size_t i = first; i < end; ++i) {
    const CountRow& row = rows[i];
    const auto [probe, is_function] = probe_of_row(index.info, row);
    json.open('{').member("name", row.name).member("probe", probe).member("isFunction", is_function);
    json.member("cpu", row.cpu).member("hits", row.hits).member("time", row.total_ns).member("avg", row.avg_ns);
    json.member("min", row.min_ns).member("p50", row.p50_ns).member("p99", row.p99_ns).member("max", row.max_ns);
    const HitStatistics::Durations durations = index.statistics.durations_of(row);
    const auto last = std::find_if(durations.rbegin(), durations.rend(), [](uint64_t count) { return count > 0; });
    json.member("durations", std::vector(durations.begin(), last.base())).close('}');
  }
  return json.close(']').close('}').text();
}

}  // namespace zond
