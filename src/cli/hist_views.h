#pragma once

#include <memory>
#include <optional>

#include "cli/view.h"

namespace zond {

struct HistOptions {
  std::optional<size_t> top;
  uint64_t interval_ns = 0;
};

// For the request's histogram: from events, or from the kernel's tables if the capture uses those.
std::unique_ptr<View> make_hist_view(const ViewContext& context, const HistOptions& options);

}  // namespace zond
