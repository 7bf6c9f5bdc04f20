#pragma once

#include "capture/cgroup_filter.h"
#include "capture/task_tracker.h"
#include "decode/activity_events.h"
#include "decode/own_events.h"

namespace zond {

// perf records every task, from a little before the capture until a little after. This passes on the activity that was
// asked for, and gives wakers the names that they have at the time.
class ActivityScope : public EventSink {
 public:
  // `cgroup` may be null.
  ActivityScope(const TraceInfo& info, const Session& session, const Question& question, TaskTracker& tracker,
                const CgroupFilter* cgroup, EventSink& next);

  void begin_at(uint64_t ts_ns) { from_ns_ = ts_ns; }
  void end_at(uint64_t ts_ns) { until_ns_ = ts_ns; }

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override { next_.on_loss(loss); }

 private:
  bool is_chosen(Tid tid, uint64_t ts_ns) const;
  void pass_with_wakers_name(Event woken);

  const TraceInfo& info_;
  const Session& session_;
  bool is_of_every_task_;
  bool command_only_;
  TaskTracker& tracker_;
  const CgroupFilter* cgroup_;
  EventSink& next_;
  const EventFormat* woken_;
  OwnRecord record_;
  std::vector<uint64_t> addresses_;
  uint64_t from_ns_ = 0;
  uint64_t until_ns_ = UINT64_MAX;
};

}  // namespace zond
