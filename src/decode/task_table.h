#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "decode/event.h"

namespace zond {

// What a thread id stood for from some time on.
struct TaskState {
  uint64_t since_ns = 0;
  std::string name;
  Tid process = 0;  // the thread group; 0 if not known
};

// Names and processes of threads over time: an exec renames a task, and ids are used again.
class TaskTable {
 public:
  // Call it in time order for each thread.
  void set(Tid tid, TaskState state);
  void forget(Tid tid) { tasks_.erase(tid); }

  // Drops all but the last few states of a thread, which keeps a live capture's memory bounded.
  void forget_distant_past(Tid tid);

  // Before a thread's first state, that state is the best guess. Null for a thread that is not known.
  const TaskState* find(Tid tid, uint64_t ts_ns) const;

  // "<idle>" and "<...>" as the kernel prints them.
  std::string_view name(Tid tid, uint64_t ts_ns) const;

  const std::unordered_map<Tid, std::vector<TaskState>>& all() const { return tasks_; }

 private:
  std::unordered_map<Tid, std::vector<TaskState>> tasks_;
};

}  // namespace zond
