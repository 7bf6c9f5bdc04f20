#pragma once

#include <span>

#include "decode/event_format.h"
#include "model/tid.h"

namespace zond {

// Stands for the task on a CPU in a trace that does not say which it was. Real ids are not negative.
constexpr Tid unknown_tid(uint32_t cpu) { return -1 - static_cast<Tid>(cpu); }

// The bits of common_flags.
namespace event_flag {
constexpr uint8_t kIrqsOff = 0x01;
constexpr uint8_t kLazyResched = 0x02;
constexpr uint8_t kNeedResched = 0x04;
constexpr uint8_t kHardirq = 0x08;
constexpr uint8_t kSoftirq = 0x10;
constexpr uint8_t kPreemptResched = 0x20;
constexpr uint8_t kNmi = 0x40;
constexpr uint8_t kBottomHalvesOff = 0x80;
constexpr uint8_t kInterrupt = kHardirq | kSoftirq | kNmi;
}  // namespace event_flag

// A view of one record. `data` lives only until the call that delivered it returns.
struct Event {
  uint64_t ts_ns = 0;
  const EventFormat* format = nullptr;
  ByteView data;  // from common_type on
  uint32_t cpu = 0;
  Tid tid = 0;
  uint8_t flags = 0;
  uint8_t preempt_count = 0;
  uint16_t instance = 0;  // which buffer of a recording that has several

  // What can interrupt what on one CPU: 0 in a task, 1 in a softirq, 2 in a hardirq, 3 in an NMI.
  size_t context_level() const {
    return flags & event_flag::kNmi ? 3 : flags & event_flag::kHardirq ? 2 : flags & event_flag::kSoftirq ? 1 : 0;
  }

  // Tells tasks apart, which `tid` does not: every CPU's idle task is 0.
  int64_t task_key() const { return tid != 0 ? tid : -1 - int64_t{cpu}; }
};

// Events of one CPU were overwritten before they were read. It is delivered where the gap begins.
struct Loss {
  uint32_t cpu = 0;
  std::optional<uint64_t> count;
  uint64_t from_ns = 0;   // the last event before the gap
  uint64_t until_ns = 0;  // the first event after it
};

// What becomes of a task's calls in progress.
struct TaskChange {
  enum class Kind : uint8_t { exit, exec };

  Kind kind = Kind::exit;
  uint64_t ts_ns = 0;
  Tid tid = 0;
  Tid old_tid = 0;  // A thread that execs takes the id of its process.
};

// Moves what a map by task holds for a thread that has exec'd to the thread's new id.
void follow_exec(auto& by_task, const TaskChange& exec) {
  if (exec.old_tid == exec.tid) return;
  by_task.erase(exec.tid);
  if (auto task = by_task.extract(exec.old_tid)) {
    task.key() = exec.tid;
    by_task.insert(std::move(task));
  }
}

// Takes a trace in time order, from a kernel or from a recording.
class EventSink {
 public:
  virtual ~EventSink() = default;

  virtual void on_event(const Event& event) = 0;
  // A file's events come many at a time, so that a sink on the path of them all can spare itself a call for each.
  virtual void on_events(std::span<const Event> events) {
    for (const Event& event : events) on_event(event);
  }
  virtual void on_loss(const Loss& /*loss*/) {}

  // A task that exits may still have a few events.
  virtual void on_task_change(const TaskChange& /*change*/) {}

  // The task is gone, and its id may be used again.
  virtual void on_task_end(Tid /*tid*/) {}

  // A live capture has delivered all that happened before this time. The first call gives the time of its start.
  virtual void on_time(uint64_t /*ts_ns*/) {}

  virtual void on_end() {}
};

// A link in a chain of sinks. It passes on all that it does not override.
class EventStage : public EventSink {
 public:
  explicit EventStage(EventSink& next) : next_(next) {}

  void on_event(const Event& event) override { next_.on_event(event); }
  void on_loss(const Loss& loss) override { next_.on_loss(loss); }
  void on_task_change(const TaskChange& change) override { next_.on_task_change(change); }
  void on_task_end(Tid tid) override { next_.on_task_end(tid); }
  void on_time(uint64_t ts_ns) override { next_.on_time(ts_ns); }
  void on_end() override { next_.on_end(); }

 protected:
  EventSink& next_;
};

// Passes all on to two sinks, once it has them.
class EventFork : public EventSink {
 public:
  void on_event(const Event& event) override { tell_both(&EventSink::on_event, event); }
  void on_loss(const Loss& loss) override { tell_both(&EventSink::on_loss, loss); }
  void on_task_change(const TaskChange& change) override { tell_both(&EventSink::on_task_change, change); }
  void on_task_end(Tid tid) override { tell_both(&EventSink::on_task_end, tid); }
  void on_time(uint64_t ts_ns) override { tell_both(&EventSink::on_time, ts_ns); }
  void on_end() override { tell_both(&EventSink::on_end); }

 protected:
  EventSink* first_ = nullptr;
  EventSink* second_ = nullptr;

 private:
  void tell_both(auto method, const auto&... arguments) {
    if (first_ != nullptr) (first_->*method)(arguments...);
    if (second_ != nullptr) (second_->*method)(arguments...);
  }
};

}  // namespace zond
