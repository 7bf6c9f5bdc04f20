#pragma once

#include "decode/event.h"

// The bits of the kernel's preempt count. Those of interrupts have moved, and these cover both places.
namespace zond::preempt {

constexpr int32_t kDepth = 0xf;
constexpr int32_t kSoftirq = 0x100;
constexpr int32_t kBottomHalvesOff = 0xfe00;
constexpr int32_t kHardirq = 0x0f0f0000;
constexpr int32_t kNmi = 0x70f00000;

// It does not say whether a task has switched interrupts off, or is to be rescheduled.
constexpr uint8_t event_flags_of(uint64_t count) {
  const auto flag_if = [&](int32_t bits, int flag) { return (count & bits) != 0 ? flag : 0; };
  return flag_if(kSoftirq, event_flag::kSoftirq) | flag_if(kBottomHalvesOff, event_flag::kBottomHalvesOff) |
         flag_if(kHardirq, event_flag::kHardirq | event_flag::kIrqsOff) | flag_if(kNmi, event_flag::kNmi);
}

}  // namespace zond::preempt
