#include "cli/count_totals.h"

#include <map>

#include "cli/run_capture.h"
#include "cli/several_targets.h"
#include "output/count_writer.h"
#include "wire/codec.h"

namespace zond {
namespace {

// Both ends are the same program, so the numbers can cross as they lie in memory.
void for_each_number(auto& row, auto&& visit) {
  visit(row.cpu, row.hits, row.total_ns, row.avg_ns, row.variance_ns2, row.min_ns, row.p50_ns, row.p99_ns, row.max_ns,
        row.durations);
}

struct TargetCounts {
  bool are_functions = false;
  std::vector<CountRow> rows;
};

std::string encode_counts(const TargetCounts& counts) {
  std::string bytes;
  wire::Encoder put(bytes);
  put(counts.are_functions, static_cast<uint32_t>(counts.rows.size()));
  for (const CountRow& row : counts.rows) {
    put(row.name, row.typed);
    for_each_number(row, [&](const auto&... numbers) {
      put(ByteView(reinterpret_cast<const char*>(&numbers), sizeof numbers)...);
    });
  }
  return bytes;
}

TargetCounts decode_counts(ByteView bytes) {
  wire::Decoder get(bytes);
  const auto get_number = [&](auto& number) {
    ByteView raw;
    get(raw);
    raw.copy(reinterpret_cast<char*>(&number), sizeof number);
  };
  uint32_t count = 0;
  TargetCounts counts;
  get(counts.are_functions, count);
  counts.rows.resize(count);
  for (CountRow& row : counts.rows) {
    get(row.name, row.typed);
    for_each_number(row, [&](auto&... numbers) { (get_number(numbers), ...); });
  }
  return counts;
}

// Percentiles cannot be added up.
void add_to_total(CountRow& total, const CountRow& row) {
  total.name = row.name;
  total.typed = row.typed;
  total.hits += row.hits;
  if (row.min_ns) total.min_ns = std::min(total.min_ns.value_or(UINT64_MAX), *row.min_ns);
  if (row.max_ns) total.max_ns = std::max(total.max_ns.value_or(0), *row.max_ns);
  if (!row.total_ns) return;
  Moments durations = total.durations;
  durations.merge(row.durations);
  total.set_times(durations);
}

void write_count_totals(const CountOptions& options, Output& output, HostColumn& column,
                        const std::vector<TargetReport>& reports) {
  std::map<std::pair<std::string, std::string>, CountRow> by_name;
  std::vector<CountRow> table;
  bool all_are_functions = true;
  for (const TargetReport& report : reports) {
    auto [are_functions, rows] = decode_counts(report.bytes);
    all_are_functions &= are_functions;
    for (CountRow& row : rows) {
      add_to_total(by_name[{row.name, row.typed}], row);
      row.host = report.host;
    }
    arrange(rows, options.order, options.top);
    table.insert(table.end(), rows.begin(), rows.end());
  }
  std::vector<CountRow> totals;
  totals.reserve(by_name.size());
  for (const auto& [name, total] : by_name) totals.emplace_back(total).host = "(total)";
  arrange(totals, options.order, options.top);

  if (output.format() == Format::text) {
    std::stable_sort(table.begin(), table.end(), [](const CountRow& a, const CountRow& b) { return a.cpu < b.cpu; });
    table.insert(table.end(), totals.begin(), totals.end());
    return CountWriter(output, false, all_are_functions).write(table);
  }
  Output records(-1, output.format());
  CountWriter(records, options.interval_ns != 0, all_are_functions).write(totals);
  column.add("", records.text().view());
}

}  // namespace

int count_on_each_target(const CaptureOptions& capture, const Invocation& invocation, const CountOptions& options) {
  capture.settings(invocation);  // Wrong usage is reported once.
  return run_on_each_target(
      capture.target, capture.format.format(),
      [&](const TargetOptions& one, std::string& report) {
        return run_capture(capture.narrowed_to(one), invocation, [&](const ViewContext& context) {
          CountOptions own = options;
          own.hand_over = [&report, are_functions = counts_functions(context)](const std::vector<CountRow>& rows) {
            report = encode_counts({are_functions, rows});
          };
          return make_count_view(context, own);
        });
      },
      [&](auto&... arguments) { write_count_totals(options, arguments...); });
}

}  // namespace zond
