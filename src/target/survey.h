#pragma once

#include <string>

#include "plan/kernel.h"
#include "target/agent.h"

namespace zond {

// Throws Error, with the cause and what to do, unless the agent can use tracefs. `command_line` is zond's own.
void require_tracing(const Agent& agent, const std::string& command_line);

// Reads the kernel's symbols and its list of traceable functions, which is slow enough to do before taking the lock.
void survey_symbols(Agent& agent, Kernel& kernel);

// Takes the set-up lock, sweeps up after dead captures if asked to, and reads the state of tracefs.
wire::Locked survey_state(Agent& agent, Kernel& kernel, bool sweep);

}  // namespace zond
