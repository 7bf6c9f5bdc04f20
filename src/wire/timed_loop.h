#pragma once

#include "wire/messages.h"

namespace zond::wire {

// Has the agent time a loop of its own, so that the cost of a probe in that loop can be measured.
struct TimeLoop {
  static constexpr Type kType = Type::time_loop;
  enum class Loop : uint8_t { setitimer, function, marker };
  Loop loop = Loop::setitimer;
  uint32_t calls = 0;  // in each batch
  uint32_t batches = 0;
  void members(auto& visit) { visit(loop, calls, batches); }
};

struct LoopTime {
  static constexpr Type kType = Type::loop_time;
  uint64_t fastest_batch_ns = 0;
  uint64_t function_offset = 0;  // in the agent's file: a function's first instruction, and a nop as USDT leaves one
  uint64_t marker_offset = 0;
  void members(auto& visit) { visit(fastest_batch_ns, function_offset, marker_offset); }
};

}  // namespace zond::wire
