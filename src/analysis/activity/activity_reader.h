#pragma once

#include <functional>

#include "analysis/activity/stretch.h"
#include "decode/activity_events.h"
#include "decode/user_stack_text.h"

namespace zond {

// Follows the state of each task through the events of ActivityFormats.
class ActivityReader final : public EventSink {
 public:
  using Visit = std::function<void(const Stretch&)>;

  ActivityReader(const TraceInfo& info, FunctionStacks& stacks, ActivitySink& sink);

  void on_event(const Event& event) override;
  void on_task_change(const TaskChange& change) override;
  void on_task_end(Tid tid) override { forget(tid); }
  void on_time(uint64_t ts_ns) override;

  // What has not been delivered yet, as if it ended now.
  void visit_open(const Visit& visit) const;
  void visit_open(Tid tid, const Visit& visit) const;

  uint64_t now_ns() const { return now_ns_; }
  uint64_t record_count() const { return record_count_; }

 private:
  struct Task {
    Stretch open;          // `until_ns` is the time of its waker, if it has one
    bool is_guess = true;  // until the scheduler tells of it
    bool was_preempted = false;
  };

  Task& task_of(const Event& event);
  TaskPlace place_of(const Event& event, size_t field);
  void on_found(const Event& event);
  void on_sample(const Event& event);
  void on_switch_out(const Event& event);
  void on_switch_in(const Event& event);
  void on_woken(const Event& event);
  void end_running(Task& task, const Event& event);
  static void visit_waits(const Task& task, uint64_t until_ns, const Visit& visit);
  void visit_open(const Task& task, const Visit& visit) const;
  void forget(Tid tid);

  const TraceInfo& info_;
  ActivityFormats formats_;
  UserStackFollower user_stacks_;
  FunctionStacks& stacks_;
  ActivitySink& sink_;
  std::map<Tid, Task> tasks_;
  std::optional<uint64_t> start_ns_;
  uint64_t now_ns_ = 0;
  uint64_t period_ns_ = 0;
  uint64_t record_count_ = 0;
};

}  // namespace zond
