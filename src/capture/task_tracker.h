#pragma once

#include <set>
#include <unordered_set>

#include "capture/perf/perf_records.h"
#include "decode/trace_info.h"
#include "model/question.h"
#include "target/agent.h"

namespace zond {

// Keeps a live capture's TaskTable true, from /proc and from the task events, which are delivered to it.
class TaskTracker : public EventSink {
 public:
  // `next` is told of each task's end. It is null for a ring, whose events come long after these.
  TaskTracker(Agent& agent, TraceInfo& info, Tid command, EventSink* next);

  // What add_snapshot() needs: the tasks that exist, to be read once the task events are on.
  static wire::FileQuery snapshot_query() { return {"/proc/*/task/*/comm"}; }
  static void add_snapshot(Agent& agent, const Files& files, TaskTable& tasks);

  // It sees each task event first, and returns whether that was for it alone.
  void set_observer(std::function<bool(const Event&)> observer) { observer_ = std::move(observer); }

  // Asks the target about a task that neither the snapshot nor an event has told of.
  void make_known(Tid tid);

  bool has_command_begun(uint64_t ts_ns) const { return ts_ns >= command_began_ns_; }

  // The processes of the command and its descendants that have not exited. It knows none without the task events.
  bool knows_family() const { return command_ != 0 && exit_ != nullptr; }
  bool has_family_ended() const { return family_.empty(); }
  std::set<Tid> family_processes() const;
  // Also a thread that has exited, and still runs.
  bool is_of_family(Tid tid) const { return family_.contains(tid) || exited_family_.contains(tid); }

  // Some kernels' task_rename does not say whom it is about. perf's records do, and must come before it.
  bool needs_perf_for_renames() const { return rename_ != nullptr && rename_->find("pid") == nullptr; }
  void expect_rename(uint64_t ts_ns, const PerfRecord::Rename& rename) { renames_.emplace_back(ts_ns, rename); }

  // For a ring: tells the sink of the exits and execs up to that time.
  void tell_changes_until(uint64_t ts_ns, EventSink& sink);

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override;
  void on_time(uint64_t ts_ns) override;

 private:
  void on_new_task(const Event& event, Tid tid);
  Tid renamed_by(const Event& event);
  void on_rename(const Event& event, Tid tid);
  void on_change(const TaskChange& change);
  bool is_taking_over_its_process(uint64_t ts_ns, Tid tid) const;
  void on_id_free(uint64_t ts_ns, Tid tid);

  Agent& agent_;
  TaskTable& tasks_;
  EventSink* next_;
  Tid command_;
  uint64_t command_began_ns_ = UINT64_MAX;
  std::function<bool(const Event&)> observer_;
  const EventFormat* new_task_;
  const EventFormat* rename_;
  const EventFormat* exec_;
  const EventFormat* exit_;
  std::unordered_set<Tid> family_;  // threads
  std::unordered_set<Tid> exited_;  // and not yet freed
  std::unordered_set<Tid> exited_family_;
  std::vector<std::pair<uint64_t, PerfRecord::Rename>> renames_;
  std::deque<TaskChange> untold_changes_;
  std::deque<std::pair<uint64_t, Tid>> ended_;   // kept a little longer, for the events that analyses still hold
  std::unordered_map<Tid, uint64_t> last_ends_;  // of those whose id has not been used again
};

// Passes on what is not zond's own doing, nor the command's before its exec, nor text that nobody asked for.
class OwnActivityFilter : public EventSink {
 public:
  OwnActivityFilter(const TraceInfo& info, const Session& session, const Question& question, TaskTracker& tracker,
                    EventSink& next);

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override { next_.on_loss(loss); }

 private:
  bool is_own(const Event& event) const;
  bool is_unwanted(const Event& event) const;

  const Session& session_;
  bool command_only_;
  bool sees_every_task_;
  bool shows_marks_;
  bool shows_printk_;
  TaskTracker& tracker_;
  EventSink& next_;
  const EventFormat* task_switch_;
  Tid last_tid_ = 0;
};

}  // namespace zond
