#pragma once

#include "engine/bpf/site.h"

namespace zond::bpf {

constexpr const char* kGraphsNeedTracer = "call graphs come from the function_graph tracer, but for a program's";

// Why programs cannot serve that, whatever the probes and the kernel; empty if they may.
std::string why_unsuited(const Question& question);

// Why its hits must come to the host one by one; empty if they can be added up.
std::string why_events_are_needed(const Question& question);

// Whether a program would keep many hits from being recorded, or attach much faster. Else tracefs is as cheap, and its
// records know more of the CPU's state.
bool pays_for_events(const Question& question, const Sites& sites, const BpfFeatures& features);

size_t system_calls_in(const Sites& sites);

// Whole paths, descriptors, what calls fill in, and what a tracepoint's pointers lead to.
bool fetches_more_than_tracefs(const Sites& sites);

}  // namespace zond::bpf
