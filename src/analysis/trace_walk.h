#pragma once

#include <optional>
#include <vector>

#include "analysis/activity/profiler.h"
#include "analysis/calls/call_tree_builder.h"
#include "analysis/hits/hit_assembler.h"
#include "analysis/hits/stack_joiner.h"

namespace zond {

// Takes all that a trace holds. Hits come in time order; a tree comes when its root has returned.
class TraceSink : public HitSink, public CallTreeSink {
 public:
  void on_loss(const Loss& /*loss*/) override {}
  void on_end() override {}

  // A task switch that is no hit, but was recorded for --off-cpu.
  virtual void on_context_switch(const Event& /*event*/) {}

  // What the trace's samples and waits come to, just before its end. They have been hits too.
  virtual void on_profile(const Profile& /*profile*/) {}
};

// Runs the analyses of `trace`, `graph` and `profile` side by side, for those who show a recording without knowing its
// verb.
class TraceWalk final : public EventFork {
 public:
  TraceWalk(const TraceInfo& info, const GraphOptions& options, TraceSink& sink);

  void on_event(const Event& event) override;
  void on_task_change(const TaskChange& change) override;
  void on_time(uint64_t ts_ns) override;
  void on_end() override;

  uint64_t record_count() const { return assembler_.record_count() + calls_.kernel_record_count(); }

 private:
  // These two keep the sink from hearing of each loss, and of the end, twice.
  struct Trees final : CallTreeSink {
    explicit Trees(TraceSink& next) : sink(next) {}
    void on_tree(const CallTree& tree) override { sink.on_tree(tree); }
    TraceSink& sink;
  };
  struct Hits final : HitSink {
    explicit Hits(TraceSink& next) : sink(next) {}
    void on_hit(const Hit& hit) override {
      if (!hit.site->is_in_program_graph()) sink.on_hit(hit);
    }
    void on_loss(const Loss& loss) override { sink.on_loss(loss); }
    TraceSink& sink;
  };

  TraceSink& sink_;
  Trees trees_;
  Hits hits_;
  RecordedStackJoiner stacks_;
  CallTreeBuilder calls_;
  HitAssembler assembler_;
  std::optional<Profiler> profiler_;
  const EventFormat* context_switch_ = nullptr;
  bool has_calls_;
};

}  // namespace zond
