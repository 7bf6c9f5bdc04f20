#pragma once

#include <memory>
#include <string>

#include "cli/capture_options.h"
#include "cli/view.h"

namespace zond {

// Has the capture run one of the kernel's tracers by its name. Throws UsageError for options that it cannot heed.
void ask_for_tracer(CaptureOptions& options, const std::string& name, const std::string& verb);

// Prints what that tracer wrote, in the kernel's own words.
std::unique_ptr<View> make_tracer_view(const ViewContext& context);

}  // namespace zond
