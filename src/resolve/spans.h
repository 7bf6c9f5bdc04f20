#pragma once

#include "resolve/resolve.h"

namespace zond {

// Adds the span's end and then its start, whose sites are marked as its sides. Throws Error.
void resolve_span(const Question& question, const Kernel& kernel, const Probe& probe, Findings& findings,
                  std::vector<ResolvedProbe>& all);

}  // namespace zond
