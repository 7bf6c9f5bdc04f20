#pragma once

#include "plan/kernel.h"
#include "probe/probe.h"

namespace zond {

// Throws Error if one of the probe's values reads a per-CPU variable as `@NAME`, which would give junk.
void refuse_per_cpu_values(const Kernel& kernel, const Probe& probe);

}  // namespace zond
