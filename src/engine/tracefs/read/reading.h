#pragma once

#include "engine/engine.h"
#include "engine/tracefs/plan.h"

namespace zond {

std::vector<wire::SampledEvent> sampled_events(const Plan& plan, const Engine::Context& context);
std::vector<wire::FileQuery> readout_queries(const Plan& plan, const Engine::Context& context);

// For a plan that has been applied, from the answers to those.
Readout describe_readout(const Plan& plan, const Engine::Context& context, Files& answers, TraceInfo& info);

// Null if the plan adds nothing up in the kernel.
std::unique_ptr<TotalsReader> make_totals_reader(Agent& agent, const Plan& plan, const Engine::Context& context,
                                                 const TraceInfo& info);

// Reads the symbols and the enumerators that the trace's print formats refer to.
void survey_what_formats_name(Agent& agent, Kernel& kernel, const Question& question, TraceInfo& info);

// Reads the symbols now if survey_names() has left them for the case that a format needs them, and it does.
void survey_postponed_symbols(Agent& agent, Kernel& kernel, const Question& question, TraceInfo& info,
                              bool has_unresolved_names);

// `now` has the switch as it is at the end of a capture.
void tell_if_ftrace_was_disabled(const Kernel& kernel, const Files& now, const Tell& tell);

// The kernel's own counts of what a stopped capture lost and missed. `tell` hears of anything else that spoilt it.
TraceTotals read_final_statistics(Agent& agent, const Plan& plan, const Kernel& kernel, const Tell& tell);

}  // namespace zond
