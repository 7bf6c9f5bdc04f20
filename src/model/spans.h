#pragma once

#include <cstdint>

namespace zond {

struct SpanOptions {
  static constexpr uint32_t kMostRoom = 1 << 24;

  bool only_open = false;
  uint32_t room = 1 << 17;  // for the spans that are open at one time
};

// What became of the starts and ends that made no whole span.
struct SpanTotals {
  uint64_t open = 0;  // at the end of the trace, or of their task
  uint64_t without_room = 0;
  uint64_t repeated_starts = 0;
  uint64_t unmatched_ends = 0;
  uint64_t across_loss = 0;
  uint64_t without_key = 0;
};

}  // namespace zond
