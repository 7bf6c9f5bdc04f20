#pragma once

#include "base/glob.h"
#include "decode/trace_info.h"

namespace zond {

// Passes on the events of the chosen tasks: -p, -t and --comm. Ids add up, and names narrow them further.
// A switch to a chosen task, or its wake-up, is its event too, as with the kernel's own filter.
class TaskFilter : public EventStage {
 public:
  TaskFilter(const TraceInfo& info, std::vector<Tid> processes, std::vector<Tid> threads,
             const std::vector<std::string>& names, EventSink& next);

  // For Activity::is_of_every_task.
  void keep_all_activity() { keeps_activity_ = true; }

  bool passes(const Event& event) const;
  bool is_chosen(Tid tid, uint64_t ts_ns) const;

  void on_event(const Event& event) override {
    if (passes(event)) next_.on_event(event);
  }

 private:
  const TaskTable& tasks_;
  std::vector<Tid> processes_;
  std::vector<Tid> threads_;
  std::vector<Glob> names_;
  std::vector<std::pair<const EventFormat*, const Field*>> other_task_fields_;
  std::vector<const EventFormat*> beyond_scope_;
  bool keeps_activity_ = false;
};

}  // namespace zond
