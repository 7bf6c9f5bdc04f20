#pragma once

#include "analysis/calls/program_calls.h"

namespace zond {

inline bool may_have_call_trees(const TraceInfo& info) {
  return info.probes.empty() || info.has_program_graph() || std::ranges::any_of(info.probes, chooses_functions);
}

// Call trees from function_graph's entries and exits, and from the probes of a program's graph. It never trusts the
// tracer's `depth`, which its other users change. Without roots in the trace's probes, every outermost call is one.
class CallTreeBuilder final : public CallNesting {
 public:
  CallTreeBuilder(const TraceInfo& info, GraphOptions options, CallTreeSink& sink);

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override;
  void on_task_change(const TaskChange& change) override;
  void on_task_end(Tid tid) override;
  void on_time(uint64_t ts_ns) override;
  void on_end() override;

  uint64_t kernel_record_count() const { return kernel_record_count_; }
  uint64_t record_count() const { return kernel_record_count_ + (programs_ ? programs_->record_count() : 0); }

  // Nothing for a graph of the kernel alone.
  std::optional<ProbeOverhead> overhead() const {
    return programs_ ? std::optional(programs_->overhead()) : std::nullopt;
  }

 private:
  Function& new_function(const Event& event, uint64_t address);

  const TraceInfo& info_;
  HitSiteTable sites_;
  AddressMap<Function*> by_address_;
  std::optional<ProgramCalls> programs_;
  uint64_t kernel_record_count_ = 0;
};

}  // namespace zond
