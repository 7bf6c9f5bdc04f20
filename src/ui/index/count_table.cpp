#include "ui/index/count_table.h"

#include <algorithm>

#include "base/json_writer.h"
#include "base/strings.h"

namespace zond {
namespace {

CountOrder count_order_named(const std::string& name) {
  const auto names = split_words("hits time self avg variance min p50 p99 max name");
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? CountOrder::hits : static_cast<CountOrder>(found - names.begin());
}

// It finds the row again after a reload, and in any order.
std::string key_of_row(const CountRow& row) {
  return std::string(trim(row.name + " " + row.typed + (row.cpu ? " " + std::to_string(*row.cpu) : "")));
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

CountTable::CountTable(std::shared_ptr<Pass> pass)
    : pass_(std::move(pass)), assembler_(pass_->info(), pass_->question().scope.cpus, *this) {
  pass_->run(assembler_);
  statistics_.finish();
  summed_ = statistics_.counts().summed_rows();
  by_cpu_ = statistics_.counts().rows();
}

std::string CountTable::rows_json(const Parameters& query) const {
  std::vector<CountRow> rows = query.flag("perCpu") ? by_cpu_ : summed_;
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
  const auto chosen = std::ranges::find(rows, query.text("chosen"), key_of_row);
  json.member("chosen", chosen != rows.end() ? chosen - rows.begin() : -1).key("rows").open('[');
  for (size_t i = first; i < end; ++i) {
    const CountRow& row = rows[i];
    const auto [probe, is_function] = probe_of_row(pass_->info(), row);
    json.open('{')
        .member("key", key_of_row(row))
        .member("name", row.name)
        .member("typed", row.typed)
        .member("probe", probe)
        .member("isFunction", is_function);
    json.member("cpu", row.cpu).member("hits", row.hits).member("time", row.total_ns).member("avg", row.avg_ns);
    json.member("min", row.min_ns).member("p50", row.p50_ns).member("p99", row.p99_ns).member("max", row.max_ns);
    const HitStatistics::Durations durations = statistics_.durations_of(row);
    const auto last = std::find_if(durations.rbegin(), durations.rend(), [](uint64_t count) { return count > 0; });
    json.member("durations", std::vector(durations.begin(), last.base())).close('}');
  }
  return json.close(']').close('}').text();
}

}  // namespace zond
