#pragma once

#include "base/error.h"
#include "plan/planning.h"
#include "probe/watchpoint.h"

namespace zond {

// A hardware watchpoint, and a kprobe that makes an event of each of its hits. Throws Error.
void select_watchpoint(const Request& request, const Kernel& kernel, const Session& session, const Probe& probe,
                       const Watchpoint& watch, Selection& selection);

void add_watchpoint_steps(const Planning& planning);

// Whether the command has to start without address randomisation, for a variable of its to be where zond expects it.
bool watches_movable_variable(const Request& request, Sources& sources);

Error explain_watchpoint_failure(const std::string& typed, int error_number);

}  // namespace zond
