#pragma once

#include "plan/engine.h"
#include "plan/probe_kind.h"
#include "plan/selection.h"

namespace zond {

// Adds a probe of kernel functions: to the engine's function filter where that can answer, else as kprobes.
void select_kernel_functions(const Request& request, const Kernel& kernel, const Probe& probe,
                             const EngineChoice& engine, Selection& selection);

// `kernel:fs/read_write.c:470`
void select_kernel_line(const Request& request, const Kernel& kernel, const Probe& probe, const ProbeKind& kind,
                        Selection& selection);

}  // namespace zond
