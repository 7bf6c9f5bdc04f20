#pragma once

#include "engine/bpf/read/cells.h"
#include "engine/bpf/site.h"

namespace zond::bpf {

// What a cell of a count or a histogram says. The sites' events must be in `info`. Throws Error.
Total total_of(const TakenCell& cell, const std::deque<ProbedSite>& sites, const TraceInfo& info);

}  // namespace zond::bpf
