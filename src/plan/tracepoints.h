#pragma once

#include <string_view>
#include <vector>

#include "plan/engine.h"
#include "plan/selection.h"

namespace zond {

// Those of Kernel::tracepoints that WHERE names.
std::vector<const Tracepoint*> find_tracepoints(const Kernel& kernel, std::string_view where);

// Throws Error, with near matches, if WHERE has the form of a tracepoint and can be nothing else.
void fail_if_meant_as_tracepoint(const Kernel& kernel, std::string_view where);

// False if the probe is not about tracepoints. Throws Error.
bool select_tracepoints(const Request& request, const Kernel& kernel, const Probe& probe, const EngineChoice& engine,
                        Selection& selection);

}  // namespace zond
