#pragma once

#include "model/question.h"
#include "resolve/site.h"

namespace zond {

// Has perf copy the user registers and stack of the chosen tasks. The engine adds the events at which it does.
wire::Sampling user_stack_sampling(const Question& question, const Kernel& kernel, const Session& session);

// Each event takes perf a long while to open and to close, so more than a few system calls share the event of them
// all, which comes after the calls' own tracepoints and before their functions.
constexpr size_t kFewSystemCalls = 4;
wire::SampledEvent system_call_sampling(const std::vector<std::optional<uint32_t>>& numbers);

// Those for Needs::activity.
std::vector<wire::SampledEvent> activity_events(const Question& question, const Session& session,
                                                bool is_in_pid_namespace);

// The hardware watchpoint, with a tag of its own among the session's. `number` counts those before it.
Step watch_step(const std::string& typed, const WatchedMemory& memory, const Kernel& kernel, const Session& session,
                size_t number);

// Throws Error if the processor has none left for that one.
void require_debug_register(const std::string& typed, size_t number);

Error explain_watchpoint_failure(const std::string& typed, int error_number);

}  // namespace zond
