#pragma once

#include <span>

#include "base/strings.h"

namespace zond {

// What `latency KIND` needs from the kernel.
struct LatencyKind {
  enum class Tasks : uint8_t {
    chosen_by_kernel,
    chosen_by_analysis,
    all,  // it is about CPUs
  };
  // The tracer has the kind's name.
  enum class Source : uint8_t { tracepoints, tracer_events, tracer_text };

  std::string_view name;
  std::string_view row_title;
  Tasks tasks = Tasks::all;
  Source source = Source::tracepoints;
  std::string_view tracepoints;          // SYSTEM:NAME, between spaces
  std::string_view helpful_tracepoints;  // those that a kernel may lack
  bool takes_stacks = false;

  bool needs(std::string_view tracepoint) const { return includes(split_words(tracepoints), tracepoint); }
};

std::span<const LatencyKind> latency_kinds();
const LatencyKind& latency_kind(std::string_view name);

// The commands of futex(2) that wait, and the flags that may be added to them.
constexpr uint32_t kWaitingFutexCommands[] = {0, 6, 9, 11, 13};
constexpr uint32_t kFutexFlags[] = {0, 128, 256, 384};

}  // namespace zond
