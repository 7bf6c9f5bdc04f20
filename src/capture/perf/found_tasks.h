#pragma once

#include "capture/perf/perf_records.h"
#include "decode/activity_events.h"
#include "symbols/architecture.h"
#include "target/agent.h"

namespace zond {

// A thread as /proc shows it. That is all there is to know of one that sleeps through the whole capture.
struct FoundTask {
  Tid task = 0;  // as tracing knows it
  int32_t process = 0;
  RunState state = RunState::runnable;
  PerfRecord::Sample place;  // of its registers, only the stack pointer and the program counter
};

// The threads of `processes` and `threads`, or all if there are none. It stops and wakes nobody.
std::vector<FoundTask> find_tasks(Agent& agent, const std::vector<Tid>& processes, const std::vector<Tid>& threads,
                                  const KernelSymbols& symbols, const Architecture& architecture, uint32_t stack_bytes);

}  // namespace zond
