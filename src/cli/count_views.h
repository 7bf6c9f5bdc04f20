#pragma once

#include <memory>
#include <optional>

#include "analysis/counts/counts.h"
#include "cli/view.h"

namespace zond {

struct CountOptions {
  bool per_cpu = false;
  CountOrder order = CountOrder::hits;
  std::optional<size_t> top;
  uint64_t interval_ns = 0;

  // On one of several targets, this takes the whole run's rows, and the table is left to it.
  std::function<void(const std::vector<CountRow>&)> hand_over;
};

// Whether the rows can only be functions, and no tracepoints or other probes.
bool counts_functions(const ViewContext& context);

// From events, or from the kernel's profiler if the capture uses that.
std::unique_ptr<View> make_count_view(const ViewContext& context, const CountOptions& options);

}  // namespace zond
