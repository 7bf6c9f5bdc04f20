#pragma once

#include "engine/engine.h"

namespace zond {

// Passes events on. Before a trace_printk of a module that was loaded during the capture, it fetches the new formats.
class PrintkFormats : public SideChannel {
 public:
  PrintkFormats(Agent& agent, TraceInfo& info, EventSink& next) : agent_(agent), info_(info), next_(next) {}

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override { next_.on_loss(loss); }

 private:
  Agent& agent_;
  TraceInfo& info_;
  EventSink& next_;
  std::set<uint64_t> looked_for_;
};

// Merges in the trace_printk lines of a top-level buffer that is someone else's. Only its text can be read without
// taking the events away from them.
class PrintkText : public SideChannel {
 public:
  // What the buffer already holds is not shown.
  PrintkText(Agent& agent, TraceInfo& info, const Kernel& kernel, EventSink& next);

  std::optional<uint64_t> start_ns() const override { return since_ns_; }
  uint64_t look() override;
  void deliver_until(uint64_t ts_ns) override;
  void finish(const Tell& tell) override;

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override { next_.on_loss(loss); }

 private:
  struct Line {
    Event event;
    std::string record;
  };

  // How far one CPU's lines have been taken. Several may share a microsecond.
  struct Progress {
    uint64_t ts_ns = 0;
    size_t lines_at_that_time = 0;
  };

  void read_text();
  void add_line(Event event, std::string_view text);
  std::optional<uint64_t> address_of(std::string_view function);

  Agent& agent_;
  const TraceInfo& info_;
  EventSink& next_;
  const EventFormat* format_;
  std::set<std::string, std::less<>> event_names_;
  std::map<std::string, uint64_t, std::less<>> addresses_;
  std::map<uint32_t, Progress> progress_;
  std::deque<Line> lines_;
  uint64_t since_ns_ = 0;
  uint64_t written_ = 0;
  uint64_t overrun_ = 0;
  uint64_t first_overrun_ = 0;
};

}  // namespace zond
