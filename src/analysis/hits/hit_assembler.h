#pragma once

#include <set>

#include "analysis/hits/hit.h"
#include "analysis/hits/late_values.h"
#include "analysis/hits/open_calls.h"
#include "analysis/hits/span_pairer.h"
#include "analysis/recent_tasks.h"
#include "decode/user_stack_text.h"

namespace zond {

// Turns events into hits: finds each one's site, pairs exits with their entries, and tests conditions.
// Every call that begins gets an exit hit, also one that never returns. hit_assembler.cpp pairs the calls that nest on
// one stack, and frame_pairing.cpp those of programs, which may switch stacks.
class HitAssembler : public EventSink {
 public:
  // Deeper than any kernel stack allows, so what lies below it has lost its exit.
  static constexpr size_t kMostOpenCalls = 1024;

  // With `cpus`, only what happened or began on those.
  HitAssembler(const TraceInfo& info, const std::vector<uint32_t>& cpus, HitSink& sink);

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override;
  void on_task_change(const TaskChange& change) override;
  void on_task_end(Tid tid) override;
  void on_time(uint64_t ts_ns) override;
  void on_end() override;

  HitSiteTable& sites() { return sites_; }

  // The records that belonged to some probe.
  uint64_t record_count() const { return record_count_; }

  // The names and the probes, as typed, that had a hit.
  std::set<std::string> what_was_hit() const;

  // Nothing for a trace without spans.
  std::optional<SpanTotals> span_totals() const { return spans_ ? std::optional(spans_->totals()) : std::nullopt; }

 private:
  struct Task {
    CallStack calls;
    Tid process = 0;
    bool has_calls_in_process = false;
    uint64_t last_system_call_exit_ns = 0;
    uint64_t nested_ns = 0;       // it grows by the self time of each call that returns
    uint64_t unwinding_from = 0;  // the stack pointer
  };

  struct Process {
    CallsByFrame calls;
    std::unordered_map<uint64_t, CallStack> goroutines;
  };

  Task& task_of(const Event& event);
  Process& process_of(const Event& event);
  void on_kernel_stack(const Event& event);
  bool is_on_chosen_cpu(const Event& event, const HitSite& site) const {
    return cpus_.empty() || (event.cpu < cpus_.size() && cpus_[event.cpu]) ||
           (site.is_span_side && site.probe->span.is_end);
  }
  bool passes(const HitSite& site, const BoundCondition::Subject& subject) const {
    return site.condition == nullptr || site.condition->holds(subject, info_);
  }

  void on_match(const Event& event, const HitSiteTable::Match& match);
  void on_moment(const Event& event, const HitSite& site);
  void on_entry(const Event& event, const HitSite& site);
  void on_exit(const Event& event, const HitSite& site);
  void enter_goroutine(const Event& event, const HitSite& site, const CallFrameId& id);
  void leave_goroutine(const Event& event, const HitSite& site);
  OpenCall& push(CallStack& calls);
  OpenCall* close(CallStack& calls, const HitSite& site, uint64_t frame);

  void enter_program(const Event& event, const HitSite& site);
  void enter_frame(const Event& event, const HitSite& site, const CallFrameId& id);
  void leave_frame(const Event& event, const HitSite& site);
  void on_unwinding(const Event& event);
  void on_graph_place(const Event& event, const GraphPlaceFields& fields);
  void leave_callees(const Event& event, const CallFrameId& id, bool is_at_caller);
  static void take_calls(Process& process, std::optional<Tid> thread, std::vector<OpenCall>& taken);

  void begin(OpenCall& call, const Event& entry, const HitSite& site);
  void finish(OpenCall* call, const Event& exit, const HitSite& site);
  void abandon(OpenCall& call, std::optional<Unfinished> how);
  void abandon(std::vector<OpenCall> calls, Unfinished how);
  void end_task(Tid tid);
  void take_self_time(const OpenCall& call, Hit& hit);
  void deliver(const Hit& hit);

  const TraceInfo& info_;
  HitSiteTable sites_;
  HitSink& sink_;
  std::optional<SpanPairer> spans_;
  const EventFormat* unwinding_ = nullptr;
  LateValues late_values_{info_};
  UserStackFollower user_stacks_{info_};
  std::vector<bool> cpus_;
  std::unordered_map<int64_t, Task> tasks_;
  std::unordered_map<Tid, Process> processes_;
  RecentTasks<Task> recent_tasks_;
  std::vector<const HitSite*> hit_sites_;  // by index
  uint64_t now_ns_ = 0;
  uint64_t gap_end_ns_ = 0;
  uint64_t record_count_ = 0;
};

}  // namespace zond
