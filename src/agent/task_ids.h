#pragma once

#include <cstdint>
#include <vector>

// Tracing knows tasks by their ids in the root pid namespace, which no file tells a process inside another.
namespace zond::agent {

bool is_in_pid_namespace();

// From ids in the agent's namespace; 0 for a task that does not exist. Throws Error.
std::vector<int32_t> root_ids_of(const std::vector<int32_t>& tasks);

// From ids as /proc shows them. It may have been mounted outside the agent's namespace.
std::vector<int32_t> root_ids_of_listed(const std::vector<int32_t>& tasks);

}  // namespace zond::agent
