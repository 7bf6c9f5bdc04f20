#include "analysis/rate_watch.h"

#include <algorithm>
#include <utility>

#include "base/units.h"

namespace zond {
namespace {

// A rate is judged over this many events, so that a short burst is not one.
constexpr uint64_t kEventsInAWindow = 25'000;

// A prime, so that it does not keep step with a loop of a few probes.
constexpr uint32_t kEventsForASample = 31;

}  // namespace

void RateWatch::on_event(const Event& event) {
  if (until_sample_-- == 0) {
    until_sample_ = kEventsForASample - 1;
    if (!sites_) sites_.emplace(info_);
    const GraphPlaceFields* place = sites_->graph_place_of(event);
    const HitSite* site =
        place == nullptr
            ? sites_->find(event).site
            : sites_->callee_in(value_of(place->entered, event) != 0 ? place->entered : place->called, event);
    if (site != nullptr) ++samples_[site];
  }
  count(1, event.ts_ns);
  next_.on_event(event);
}

void RateWatch::on_loss(const Loss& loss) {
  count(loss.count.value_or(0), loss.until_ns);
  next_.on_loss(loss);
}

void RateWatch::count(uint64_t events, uint64_t ts_ns) {
  if (window_events_ == 0 && window_start_ns_ == 0) window_start_ns_ = ts_ns;
  window_events_ += events;
  if (window_events_ < kEventsInAWindow || ts_ns <= window_start_ns_) return;
  const auto rate = static_cast<uint64_t>(static_cast<double>(window_events_) * kSecond /
                                          static_cast<double>(ts_ns - window_start_ns_));
  if (rate >= kDistortingRate && !std::exchange(has_reported_, true)) report_(rate, hottest());
  window_events_ = 0;
  window_start_ns_ = ts_ns;
  for (auto& [site, samples] : samples_) samples = (samples + 1) / 2;
}

std::string RateWatch::hottest() const {
  const auto most =
      std::ranges::max_element(samples_, [](const auto& a, const auto& b) { return a.second < b.second; });
  return most == samples_.end() ? "" : most->first->name;
}

}  // namespace zond
