#pragma once

#include "cli/capture_options.h"
#include "cli/view.h"

namespace zond {

// The life of every capturing verb: set up, feed the view, tear down, and say what was lost. Returns the exit status.
int run_capture(const CaptureOptions& options, const Invocation& invocation, const MakeView& make_view);

}  // namespace zond
