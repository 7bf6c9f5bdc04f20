#pragma once

#include <string>

#include "plan/planning.h"

namespace zond {

// The function tracer or function_graph, in the buffer at `directory`.
void add_tracer_steps(const Planning& planning, const std::string& directory);

void add_profiler_steps(const Planning& planning);

}  // namespace zond
