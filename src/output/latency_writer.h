#pragma once

#include "analysis/latency/report.h"
#include "model/verbs.h"
#include "output/output.h"

namespace zond {

// The table, any histograms, and then the story of the worst case. CSV has only the table, or only the histograms.
void write_latencies(Output& output, const LatencyQuestion& asked, LatencyReport report);

}  // namespace zond
