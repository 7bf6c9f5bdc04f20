#pragma once

#include "analysis/latency/kinds.h"
#include "output/output.h"

namespace zond {

// The table, then the story of the worst case. CSV has only the table.
void write_latencies(Output& output, const LatencyKind& kind, const LatencyReport& report);

}  // namespace zond
