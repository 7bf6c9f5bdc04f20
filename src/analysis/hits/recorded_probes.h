#pragma once

#include <functional>
#include <string>
#include <vector>

#include "decode/trace_info.h"
#include "model/question.h"
#include "probe/probe.h"

namespace zond {

// Rewrites a recording's TraceInfo::probes so that they ask for what the question's probes and filter would have asked
// of a kernel. Without probes, that is all that was recorded. Throws Error for a probe that matches nothing in the
// file.
void choose_recorded_probes(TraceInfo& info, const Question& question, const std::function<void()>& load_symbols);

// By format ID, the events that none of the probes has any use for. Empty if all are wanted.
std::vector<bool> formats_without_a_probe(const TraceInfo& info);

}  // namespace zond
