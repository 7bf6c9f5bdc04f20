#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "decode/trace_info.h"
#include "plan/kernel.h"
#include "target/agent.h"

namespace zond {

// Lists the kernel's tracepoints, and reads the fields of those that any of `wheres` names.
void survey_tracepoints(Agent& agent, Kernel& kernel, const std::vector<std::string>& wheres);

// The names that the print formats of the trace's probes leave without a value, by tracepoint.
using UnresolvedNames = std::map<std::string, std::set<std::string>>;
UnresolvedNames unresolved_names_of(const TraceInfo& info);

// Of a trace of tracepoints and marks alone.
bool may_print_symbols(const TraceInfo& info);

// Reads what the print formats refer to: the kernel's strings, and enumerators from BTF.
void survey_print_formats(Agent& agent, const UnresolvedNames& unresolved, TraceInfo& info);

}  // namespace zond
