#pragma once

#include "analysis/hits/hit_sites.h"
#include "analysis/hits/unfinished.h"

namespace zond {

struct OpenCall;

// An event that passed its probe's condition. All of it lives only until the call that delivered it returns.
struct Hit {
  enum class Phase : uint8_t { alone, entry, exit };

  const Event* event = nullptr;
  const HitSite* site = nullptr;
  Phase phase = Phase::alone;
  const Event* entry = nullptr;  // of an exit, unless it was lost or came before the capture
  std::optional<uint64_t> duration_ns;
  StackId stack = nullptr;
  StackId user_stack = nullptr;

  // If not, the call's end was never seen, and `event` stands for the record that it lacks: it has no fields.
  bool is_recorded = true;
  std::optional<Unfinished> unfinished;
  std::optional<uint64_t> open_ns;  // the age of an unfinished call when it was last seen
  std::optional<uint64_t> self_ns;  // the duration, less that of the hits within it
  const TaskState* task = nullptr;  // of a span: who started it, whom the trace may have forgotten since

  const OpenCall* call = nullptr;  // of an entry, and of an exit that has one

  // Each call or occurrence has exactly one hit for which this holds.
  bool counts() const { return phase != Phase::exit || site->is_decided_at_exit(); }

  // Whether `event` and `site` are all there is to it, so that a copy of those can stand for it.
  bool is_only_an_event() const { return phase == Phase::alone && !has_stack(); }
  bool has_stack() const { return stack != nullptr || user_stack != nullptr; }

  std::string_view task_name(const TaskTable& tasks) const {
    return task != nullptr ? std::string_view(task->name) : tasks.name(event->tid, event->ts_ns);
  }
  Tid process(const TaskTable& tasks) const {
    return task != nullptr ? task->process : tasks.process_of(event->tid, event->ts_ns);
  }

  // Where the call began.
  uint32_t cpu() const { return (entry != nullptr ? entry : event)->cpu; }
};

class HitSink {
 public:
  virtual ~HitSink() = default;

  virtual void on_hit(const Hit& hit) = 0;
  virtual void on_loss(const Loss& /*loss*/) {}
  virtual void on_time(uint64_t /*ts_ns*/) {}
  virtual void on_task_end(Tid /*tid*/) {}
  virtual void on_end() {}

  // A longjmp has left the call. Its exit hit comes later, since some coroutines come back that way.
  virtual void on_jumped_over(const OpenCall& /*call*/) {}

  // Every record, hit or not, just after the hit that it made. It is for a sink that attaches some to others.
  virtual void on_record(const Event& /*event*/) {}
};

}  // namespace zond
