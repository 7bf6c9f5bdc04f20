#pragma once

#include "cli/capture_options.h"
#include "cli/view.h"

namespace zond {

// As run_capture(), with the recording of `options.input` in place of a kernel.
int run_recording(const CaptureOptions& options, const Invocation& invocation, const MakeView& make_view);

// On stderr, what is unfinished or not understood in it. Throws Error if it is damaged.
void tell_about_reading(const std::string& path, const Recording& recording, const ReadResult& result);

}  // namespace zond
