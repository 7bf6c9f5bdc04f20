#pragma once

#include "plan/planning.h"

// What `latency` and `trace --tracer` need: tracepoints without probes, and the kernel's other tracers.
namespace zond {

// Throws Error, with the CONFIG_ option and the nearest thing that works, for a tracer or tracepoint that is missing.
void select_named_events(const Request& request, const Kernel& kernel, Selection& selection);

// All the steps for Request::tracer. Throws Error if it would disturb someone.
void add_named_tracer_steps(const Planning& planning);

}  // namespace zond
