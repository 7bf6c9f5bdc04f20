#pragma once

#include <algorithm>

#include "base/units.h"

namespace zond {

// Bounds the time that zond spends on the events that were still waiting when a capture was told to stop.
class BacklogLimit {
 public:
  static constexpr uint64_t kLongest = 4 * kSecond;

  void start(uint64_t now_ns) { last_look_ns_ = last_look_ns_.value_or(now_ns); }

  // One long wait counts for little: it is a pager's, or zond was suspended.
  void advance(uint64_t now_ns) {
    if (!last_look_ns_) return;
    spent_ns_ += std::min(now_ns - *last_look_ns_, kSecond);
    last_look_ns_ = now_ns;
  }

  bool is_half_spent() const { return spent_ns_ >= kLongest / 2; }
  bool is_spent() const { return spent_ns_ >= kLongest; }

 private:
  std::optional<uint64_t> last_look_ns_;
  uint64_t spent_ns_ = 0;
};

}  // namespace zond
