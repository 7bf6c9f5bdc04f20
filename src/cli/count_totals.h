#pragma once

#include "cli/capture_options.h"
#include "cli/count_views.h"

namespace zond {

// `count` on several targets: each one's rows, and then their totals.
int count_on_each_target(const CaptureOptions& capture, const Invocation& invocation, const CountOptions& options);

}  // namespace zond
