#pragma once

#include <functional>

#include "analysis/hits/hit_sites.h"

namespace zond {

// Passes events on, and reports once if they come fast enough to distort what they measure.
class RateWatch : public EventStage {
 public:
  // At about a microsecond for a probe's hit, this is a twentieth of a CPU.
  static constexpr uint64_t kDistortingRate = 50'000;

  using Report = std::function<void(uint64_t events_per_second, const std::string& hottest)>;

  RateWatch(const TraceInfo& info, Report report, EventSink& next)
      : EventStage(next), info_(info), report_(std::move(report)) {}

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override;

  // Of the recent events; empty if there were none.
  std::string hottest() const;

 private:
  void count(uint64_t events, uint64_t ts_ns);

  const TraceInfo& info_;
  Report report_;
  std::optional<HitSiteTable> sites_;
  std::unordered_map<const HitSite*, uint64_t> samples_;
  uint32_t until_sample_ = 0;
  uint64_t window_start_ns_ = 0;
  uint64_t window_events_ = 0;
  bool has_reported_ = false;
};

}  // namespace zond
