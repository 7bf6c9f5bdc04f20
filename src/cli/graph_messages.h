#pragma once

#include <optional>

#include "analysis/calls/call_tree_builder.h"
#include "output/hits/hit_writer.h"

namespace zond {

// Passes events on to a graph. Marks and trace_printk become its comments, or in JSON events beside its calls.
class GraphMessages final : public EventSink {
 public:
  GraphMessages(Output& output, const TraceInfo& info, CallTreeBuilder& graph)
      : output_(output), info_(info), graph_(graph) {}

  void on_event(const Event& event) override { is_message(event.format->kind) ? show(event) : graph_.on_event(event); }
  void on_loss(const Loss& loss) override { graph_.on_loss(loss); }
  void on_task_change(const TaskChange& change) override { graph_.on_task_change(change); }
  void on_task_end(Tid tid) override { graph_.on_task_end(tid); }
  void on_time(uint64_t ts_ns) override { graph_.on_time(ts_ns); }
  void on_end() override { graph_.on_end(); }

 private:
  void show(const Event& event);

  Output& output_;
  const TraceInfo& info_;
  CallTreeBuilder& graph_;
  std::optional<EventPrinter> printer_;
  std::optional<HitWriter> records_;
  TextBuffer comment_;
};

}  // namespace zond
