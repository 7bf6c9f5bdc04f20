#pragma once

#include "capture/perf/activity_pages.h"
#include "capture/perf/found_tasks.h"
#include "capture/perf/user_stacks.h"
#include "capture/task_tracker.h"
#include "wire/recent_stacks.h"

namespace zond {

// Takes what comes from perf's rings, and gives each record to the part that it is for.
class PerfStream {
 public:
  // `user_stacks` is null if the rings only report renames.
  PerfStream(const wire::Sampling& sampling, Agent& agent, const TraceInfo& info, const Session& session,
             TaskTracker& tracker, UserStacks* user_stacks);

  // For Needs::activity, whose events then reach the sink through the merger.
  void make_activity(PageMerger& merger, EventSink& sink);
  void add_found(std::vector<FoundTask> tasks, uint64_t ts_ns);

  // Throws Error for an unknown ring, or a record that is cut short.
  void take(uint32_t ring, ByteView bytes);

  // For records that will be taken only later: keeps what they need of tasks that may have ended by then.
  // False if that cannot be done.
  bool prepare_for(ByteView bytes);

  // The time of the last record that has come from a ring.
  uint64_t complete_until(uint32_t ring) const { return ring < rings_.size() ? rings_[ring].last_ns : 0; }

  // Adds what the activity has lost, and tells what else has thinned it out.
  void finish(TraceTotals& totals, const Tell& tell) const;

 private:
  struct Ring {
    uint32_t cpu = 0;
    bool is_second = false;
    wire::RecentStacks stacks;
    uint64_t last_ns = kSecond;
    std::optional<Tid> running;  // known only in a pid namespace
  };

  Tid task_on(Ring& ring, int32_t thread);
  void take_sample(uint32_t index, PerfRecord record);
  void take_change(uint32_t index, PerfRecord record);

  const wire::Sampling& sampling_;
  Agent& agent_;
  const TraceInfo& info_;
  const Session& session_;
  TaskTracker& tracker_;
  UserStacks* user_stacks_;
  std::vector<Ring> rings_;
  std::optional<ActivityPages> activity_;           // with a lane for each ring, and one for the tasks that were found
  std::set<std::pair<int32_t, int32_t>> prepared_;  // processes with their threads
  uint64_t lost_ = 0;
  uint64_t throttled_ = 0;
};

}  // namespace zond
