#pragma once

#include <unordered_map>

#include "analysis/counts/counts.h"
#include "analysis/hits/hit_assembler.h"
#include "analysis/recent_tasks.h"
#include "base/batch_worker.h"

namespace zond {

// Counts function_graph's calls as the hits of a HitAssembler would, in a third of the time, and leaves all other
// events to that. It keeps no records and makes no hits, since an exit has its own times.
class GraphCallCounter final : public EventStage {
 public:
  // Not where a condition needs the records, or other calls nest with these.
  static bool can_count(const TraceInfo& info, HitAssembler& assembler);

  // A call is added when it has ended, or the trace has.
  GraphCallCounter(const TraceInfo& info, HitAssembler& assembler, BatchWorker<CountedHit>& calls);

  void on_event(const Event& event) override { on_events({&event, 1}); }
  void on_events(std::span<const Event> events) override;
  void on_task_change(const TaskChange& change) override;
  void on_task_end(Tid tid) override;
  void on_end() override;

  // Those of the functions that are wanted.
  uint64_t record_count() const { return record_count_; }

 private:
  struct OpenCall {
    uint64_t address;
    const HitSite* site;
    uint64_t nested_ns;  // its task's, when it began
    uint32_t cpu;
  };

  struct Task {
    std::vector<OpenCall> calls;
    uint64_t nested_ns = 0;  // it grows by the self time of each call that returns
  };

  Task& task_of(const Event& event);
  void enter(const Event& event, uint64_t address);
  void leave(const Event& event, uint64_t address);
  bool close_calls_within(Task& task, uint64_t address);
  void add_untimed(const OpenCall& call);
  void end_task(Tid tid);

  bool has_durations_;
  HitSiteTable& sites_;
  BatchWorker<CountedHit>& calls_;
  std::unordered_map<int64_t, Task> tasks_;
  RecentTasks<Task> recent_tasks_;
  uint64_t record_count_ = 0;
};

}  // namespace zond
