#pragma once

#include <string>
#include <vector>

#include "decode/trace_info.h"
#include "plan/kernel.h"
#include "target/agent.h"

namespace zond {

// Lists the kernel's tracepoints, and reads the fields of those that any of `wheres` names.
void survey_tracepoints(Agent& agent, Kernel& kernel, const std::vector<std::string>& wheres);

// Reads what the print formats of the trace's probes refer to: the kernel's strings, and enumerators from BTF.
void survey_print_formats(Agent& agent, TraceInfo& info);

// Of a trace of tracepoints and marks alone.
bool needs_symbols_to_print(const TraceInfo& info);

}  // namespace zond
