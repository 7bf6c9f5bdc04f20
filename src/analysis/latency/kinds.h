#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "analysis/latency/analysis.h"

namespace zond {

// What `latency KIND` needs from the kernel, and the analysis that takes it.
struct LatencyKind {
  using Make = std::unique_ptr<LatencyAnalysis>(const TraceInfo& info, const LatencyScope& scope);
  enum class Tasks : uint8_t {
    chosen_by_kernel,
    chosen_by_analysis,
    all,  // it is about CPUs
  };

  std::string_view name;
  std::string_view row_title;
  Tasks tasks = Tasks::all;
  std::string_view tracepoints;  // SYSTEM:NAME, between spaces
  std::string_view helpful_tracepoints;
  bool uses_tracer = false;  // of the same name
  Make* make = nullptr;
};

std::span<const LatencyKind> latency_kinds();

LatencyKind::Make make_wakeup_latency, make_irq_latency, make_workqueue_latency, make_syscall_latency,
    make_block_latency, make_critical_section_latency, make_hwlat_latency, make_osnoise_latency, make_timerlat_latency,
    make_stack_depth;

}  // namespace zond
