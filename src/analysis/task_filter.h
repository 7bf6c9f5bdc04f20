#pragma once

#include <string>
#include <vector>

#include "base/glob.h"
#include "decode/trace_info.h"

namespace zond {

// Passes on the events of the chosen tasks: -p, -t and --comm. Ids add up, and names narrow them further.
// A switch to a chosen task, or its wake-up, is its event too, as with the kernel's own filter.
class TaskFilter : public EventSink {
 public:
  TaskFilter(const TraceInfo& info, std::vector<Tid> processes, std::vector<Tid> threads,
             const std::vector<std::string>& names, EventSink& next);

  bool passes(const Event& event) const;
  bool is_chosen(Tid tid, uint64_t ts_ns) const;

  void on_event(const Event& event) override {
    if (passes(event)) next_.on_event(event);
  }
  void on_loss(const Loss& loss) override { next_.on_loss(loss); }
  void on_task_change(const TaskChange& change) override { next_.on_task_change(change); }
  void on_task_end(Tid tid) override { next_.on_task_end(tid); }
  void on_time(uint64_t ts_ns) override { next_.on_time(ts_ns); }
  void on_end() override { next_.on_end(); }

 private:
  const TaskTable& tasks_;
  std::vector<Tid> processes_;
  std::vector<Tid> threads_;
  std::vector<Glob> names_;
  std::vector<std::pair<const EventFormat*, const Field*>> other_task_fields_;
  EventSink& next_;
};

}  // namespace zond
