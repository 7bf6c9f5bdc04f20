#pragma once

#include "plan/engine.h"
#include "plan/selection.h"

namespace zond {

// Adds a probe of kernel functions: to the engine's function filter where that can answer, else as kprobes.
void select_kernel_functions(const Request& request, const Kernel& kernel, const Probe& probe,
                             const EngineChoice& engine, Selection& selection);

}  // namespace zond
