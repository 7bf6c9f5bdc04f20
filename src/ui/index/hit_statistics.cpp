#include "ui/index/hit_statistics.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace zond {

HitStatistics::HitStatistics()
    : hits_([this](const std::vector<CountedHit>& hits) {
        for (const CountedHit& hit : hits) count(hit);
      }) {}

void HitStatistics::count(const CountedHit& hit) {
  by_cpu_.add(hit);
  if (!hit.is_timed) return;
  if (hit.site->index >= durations_.size()) durations_.resize(hit.site->index + 1);
  SiteDurations& durations = durations_[hit.site->index];
  durations.site = hit.site;
  if (hit.cpu >= durations.by_cpu.size()) durations.by_cpu.resize(hit.cpu + 1);
  ++durations.by_cpu[hit.cpu][std::bit_width(hit.duration_ns)];
}

HitStatistics::Durations HitStatistics::durations_of(const CountRow& row) const {
  Durations sum{};
  for (const SiteDurations& durations : durations_) {
    if (durations.site == nullptr || durations.site->name != row.name || durations.site->typed != row.typed) continue;
    for (uint32_t cpu = 0; cpu < durations.by_cpu.size(); ++cpu) {
      if (row.cpu.value_or(cpu) != cpu) continue;
      std::transform(sum.begin(), sum.end(), durations.by_cpu[cpu].begin(), sum.begin(), std::plus());
    }
  }
  return sum;
}

}  // namespace zond
