#pragma once

#include <string>

#include "plan/kernel.h"
#include "plan/request.h"
#include "target/agent.h"

namespace zond {

// Throws Error, with the cause and what to do, unless the agent can use tracefs. `command_line` is zond's own.
void require_tracing(const Agent& agent, const std::string& command_line);

// Lets the planner look things up on the target. `processes` are those whose binaries a name means.
void attach_sources(std::shared_ptr<FileSource> files, Agent& agent, Kernel& kernel, std::vector<Tid> processes,
                    std::vector<std::string> kernel_debug_files);

// The ids that tracing knows tasks by, from those that /proc shows the agent, or those of its own pid namespace.
std::vector<Tid> traced_ids_of(Agent& agent, std::vector<Tid> tasks, bool are_from_proc);

// Takes the set-up lock, sweeps up after dead captures if asked to, and reads the state of tracefs.
wire::Locked survey_state(Agent& agent, Kernel& kernel, bool sweep);

}  // namespace zond
