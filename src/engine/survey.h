#pragma once

#include "model/question.h"
#include "target/agent.h"
#include "target/kernel.h"

namespace zond {

// Finding out what a kernel offers, whichever engine is to use it.

// Throws Error, with the cause and what to do, unless the agent can trace. `command_line` is zond's own.
void require_tracing(const Agent& agent, const std::string& command_line);

// Lets resolving look things up on the target. `processes` are those whose binaries a name means.
void attach_sources(std::shared_ptr<FileSource> files, Agent& agent, Kernel& kernel, std::vector<Tid> processes,
                    std::vector<std::string> kernel_debug_files);

// Lists the kernel's tracepoints, and reads the fields of those that any of `wheres` names.
void survey_tracepoints(Agent& agent, Kernel& kernel, const std::vector<std::string>& wheres);

// All symbols, and the functions that can be traced. This and the next are slow enough to do before taking the lock.
void survey_symbols(Agent& agent, Kernel& kernel);

// The tracepoints, and only as much of the symbols as the question needs: the kernel takes longer to list those than
// to do anything else in a set-up.
void survey_names(Agent& agent, Kernel& kernel, const Question& question);

// The same for the BPF engine alone, with only the symbols that the probes may name. False if that will not do.
bool survey_names_for_bpf(Agent& agent, Kernel& kernel, const Question& question);

// Takes the set-up lock, sweeps up after dead captures if asked to, and reads the state of the kernel's tracing.
wire::Locked survey_state(Agent& agent, Kernel& kernel, bool sweep);

// These two try what the kernel's BPF can do. Any request between them shares the round trip.
Agent::Ticket begin_bpf_survey(Agent& agent);
BpfFeatures finish_bpf_survey(Agent& agent, Agent::Ticket ticket);

// The kernel keeps the names of the tasks that it has traced. Empty for any other.
std::string name_of_traced_task(Agent& agent, Tid tid);

// Whether a file stays the same until a reboot or a change of modules. `dynamic_groups` hold somebody's probes.
bool lasts_for_a_boot(const wire::FileQuery& query, const std::vector<std::string>& dynamic_groups);

}  // namespace zond
