#pragma once

#include "engine/bpf/loader.h"

namespace zond::bpf {

struct TaskNeeds {
  bool has_command = false;   // whose family and beginning the scope goes by
  bool clears_marks = false;  // of a new task's id
  bool marks_exits = false;
  bool tells_host = false;  // of the family, as tracefs's task events would
};

// Keeps the bitmaps of Map::state true. The events for the host get sites at the end of `sites`.
void add_task_programs(const TaskNeeds& needs, const KernelFacts& kernel, std::deque<ProbedSite>& sites,
                       Loader& loader);

// Lets programs see whether the instance of that `tracing_on` file is paused.
void add_pause_flag_finder(const std::string& path, const KernelFacts& kernel, Loader& loader);

}  // namespace zond::bpf
