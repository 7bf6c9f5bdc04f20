#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace zond::wire {

// As perf_event_attr has it.
struct PerfCounter {
  uint32_t type = 0;
  uint64_t config = 0;
  uint32_t rate = 0;  // samples a second
  void members(auto& visit) { visit(type, config, rate); }
};

// A sample has the task, the time, the period, the kernel stack and the tracepoint's record, of which the last two may
// be empty. The user registers and stack follow if they are asked for.
struct SampledEvent {
  std::string name;  // "SYSTEM/EVENT" of a tracepoint, each of whose hits is a sample
  std::string filter;
  std::optional<PerfCounter> counter;  // in place of a tracepoint
  bool has_user_stack = true;
  bool has_kernel_stack = false;
  bool is_of_every_task = false;
  bool goes_to_second_ring = false;
  std::vector<uint32_t> cpus;  // all if there are none
  void members(auto& visit) {
    visit(name, filter, counter, has_user_stack, has_kernel_stack, is_of_every_task, goes_to_second_ring, cpus);
  }
};

// What perf is to record. Its records come as Pages of one more source for each of `cpus`, and then of one for each
// CPU's second ring, where small records, such as what tasks map, are safe from a flood of stacks. Of two events at one
// tracepoint, the later writes first. Without events it only reports who is renamed, if it can.
struct Sampling {
  std::vector<SampledEvent> events;
  std::vector<uint32_t> cpus;
  std::vector<int32_t> processes;  // with `threads`, whom to follow, and those they start; all if there are none
  std::vector<int32_t> threads;
  uint64_t registers = 0;
  uint32_t stack_bytes = 0;
  uint32_t ring_bytes = 0;
  uint32_t second_ring_bytes = 0;  // 0 without events

  size_t ring_count() const { return cpus.size() * (second_ring_bytes != 0 ? 2 : 1); }
  void members(auto& visit) {
    visit(events, cpus, processes, threads, registers, stack_bytes, ring_bytes, second_ring_bytes);
  }
};

}  // namespace zond::wire
