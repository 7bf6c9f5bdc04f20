#pragma once

#include "analysis/latency/report.h"
#include "model/latency_kinds.h"
#include "output/output.h"

namespace zond {

// The table, then the story of the worst case. CSV has only the table.
void write_latencies(Output& output, const LatencyKind& kind, LatencyReport report, std::optional<size_t> top);

}  // namespace zond
