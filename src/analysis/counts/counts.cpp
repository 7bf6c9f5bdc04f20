#include "analysis/counts/counts.h"

#include <cmath>

namespace zond {
namespace {

std::optional<double> sort_value(const CountRow& row, CountOrder order) {
  switch (order) {
    case CountOrder::hits: return row.hits;
    case CountOrder::time: return row.total_ns;
    case CountOrder::self: return row.self_ns;
    case CountOrder::avg: return row.avg_ns;
    case CountOrder::variance: return row.variance_ns2;
    case CountOrder::min: return row.min_ns;
    case CountOrder::p50: return row.p50_ns;
    case CountOrder::p99: return row.p99_ns;
    case CountOrder::max: return row.max_ns;
    case CountOrder::name: break;
  }
  return std::nullopt;
}

}  // namespace

void CountRow::set_times(const Moments& timed) {
  durations = timed;
  if (durations.count == 0) return;
  total_ns = durations.total;
  avg_ns = std::llround(durations.mean());
  variance_ns2 = durations.sample_variance();
}

void arrange(std::vector<CountRow>& rows, CountOrder order, std::optional<size_t> top) {
  std::sort(rows.begin(), rows.end(), [&](const CountRow& a, const CountRow& b) {
    const double of_a = sort_value(a, order).value_or(-1);
    const double of_b = sort_value(b, order).value_or(-1);
    return std::tie(a.cpu, of_b, a.name, a.typed) < std::tie(b.cpu, of_a, b.name, b.typed);
  });
  if (!top) return;
  std::map<std::optional<uint32_t>, size_t> seen;
  std::vector<CountRow> kept;
  for (CountRow& row : rows) {
    if (seen[row.cpu]++ < *top) kept.push_back(std::move(row));
  }
  rows = std::move(kept);
}

void Counts::Tally::add(const CountedHit& hit) {
  if (hit.counts) ++hits;
  if (!hit.is_timed) return;
  durations.add(hit.duration_ns);
  self_ns += hit.self_ns;
  lacks_self |= !hit.has_self;
}

void Counts::Tally::merge(const Tally& other) {
  hits += other.hits;
  durations.merge(other.durations);
  self_ns += other.self_ns;
  lacks_self |= other.lacks_self;
}

Counts::Tally& Counts::tally_of(const CountedHit& hit) {
  if (hit.site->index >= by_site_.size()) by_site_.resize(hit.site->index + 1);
  SiteTallies& tallies = by_site_[hit.site->index];
  tallies.site = hit.site;
  const uint32_t cpu = per_cpu_ ? hit.cpu : 0;
  if (cpu >= tallies.by_cpu.size()) tallies.by_cpu.resize(cpu + 1);
  return tallies.by_cpu[cpu];
}

void Counts::add(const CountedHit& hit) { tally_of(hit).add(hit); }

// The buckets of a few thousand functions fit no cache that is near, so each is asked for a while before its turn.
[[gnu::flatten]] void Counts::add(const std::vector<CountedHit>& hits) {
  constexpr size_t kAhead = 16;
  for (size_t i = 0; i < hits.size(); ++i) {
    if (i + kAhead < hits.size()) tally_of(hits[i + kAhead]).durations.prefetch(hits[i + kAhead].duration_ns);
    add(hits[i]);
  }
}

void Counts::add(const Total& total) {
  Tally& tally = summed_[{total.name, total.typed, per_cpu_ ? total.cpu : 0}];
  tally.hits += total.hits;
  tally.durations.add(total);
  tally.self_ns += total.self_ns.value_or(0);
  tally.lacks_self |= total.durations && !total.self_ns;
}

std::vector<CountRow> Counts::merged_rows(bool per_cpu) const {
  std::map<std::tuple<std::string_view, std::string_view, uint32_t>, std::vector<const Tally*>> parts_of_rows;
  const auto sort_in = [&](const std::string& name, const std::string& typed, uint32_t cpu, const Tally& tally) {
    if (tally.hits != 0 || tally.durations.moments().count != 0)
      parts_of_rows[{name, typed, per_cpu ? cpu : 0}].push_back(&tally);
  };
  for (const auto& [key, tally] : summed_) sort_in(std::get<0>(key), std::get<1>(key), std::get<2>(key), tally);
  for (const SiteTallies& tallies : by_site_) {
    for (uint32_t cpu = 0; cpu < tallies.by_cpu.size(); ++cpu)
      sort_in(tallies.site->name, tallies.site->typed, cpu, tallies.by_cpu[cpu]);
  }

  std::vector<CountRow> rows;
  for (const auto& [key, parts] : parts_of_rows) {
    Tally sum;
    for (size_t i = 0; parts.size() > 1 && i < parts.size(); ++i) sum.merge(*parts[i]);
    const Tally& tally = parts.size() > 1 ? sum : *parts.front();
    CountRow& row = rows.emplace_back(
        CountRow{.name = std::string(std::get<0>(key)), .typed = std::string(std::get<1>(key)), .hits = tally.hits});
    if (per_cpu) row.cpu = std::get<2>(key);
    row.set_times(tally.durations.moments());
    if (row.total_ns && !tally.lacks_self) row.self_ns = tally.self_ns;
    if (!tally.durations.has_percentiles()) continue;
    row.min_ns = tally.durations.min();
    row.p50_ns = tally.durations.percentile(50);
    row.p99_ns = tally.durations.percentile(99);
    row.max_ns = tally.durations.max();
  }
  return rows;
}

void SummedCounts::add(const CountRow& row) {
  CountRow& sum = rows_.try_emplace({row.name, row.typed}, CountRow{row.name, row.typed}).first->second;
  sum.hits += row.hits;
  if (row.min_ns) sum.min_ns = std::min(sum.min_ns.value_or(UINT64_MAX), *row.min_ns);
  if (row.max_ns) sum.max_ns = std::max(sum.max_ns.value_or(0), *row.max_ns);
  const bool has_all_self = (!sum.total_ns || sum.self_ns) && row.self_ns;
  if (row.total_ns) sum.self_ns = has_all_self ? std::optional(sum.self_ns.value_or(0) + *row.self_ns) : std::nullopt;
  sum.durations.merge(row.durations);
  sum.set_times(sum.durations);
}

std::vector<CountRow> SummedCounts::rows() const {
  return each_of(rows_, [](const auto& keyed) { return keyed.second; });
}

}  // namespace zond
