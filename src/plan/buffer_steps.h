#pragma once

#include <string>

#include "plan/planning.h"

// Steps that make a ring buffer ready. `directory` is "instances/NAME/", or empty for the top level.
namespace zond {

void add_task_instance(const Planning& planning);

// Returns its directory.
std::string add_capture_instance(const Planning& planning);

void borrow_top_level(const Planning& planning);

// Sets a per-buffer option, unless the buffer already has that value.
void set_option(const Planning& planning, const std::string& directory, const std::string& name, bool value);

// Narrows the buffer to the scope's tasks. `list` is set_event_pid or set_ftrace_pid, with its option for forks.
void follow_tasks(const Planning& planning, const std::string& directory, const std::string& list,
                  const std::string& fork_option);

}  // namespace zond
