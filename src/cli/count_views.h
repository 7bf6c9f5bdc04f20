#pragma once

#include <memory>
#include <optional>

#include "analysis/counts.h"
#include "cli/view.h"

namespace zond {

struct CountOptions {
  bool per_cpu = false;
  CountOrder order = CountOrder::hits;
  std::optional<size_t> top;
  uint64_t interval_ns = 0;
};

// From events, or from the kernel's profiler if the capture uses that.
std::unique_ptr<View> make_count_view(const ViewContext& context, const CountOptions& options);

}  // namespace zond
