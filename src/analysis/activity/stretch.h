#pragma once

#include "analysis/activity/function_stacks.h"

namespace zond {

enum class TimeState : uint8_t { cpu, runqueue, sleep, irq };

constexpr std::string_view name_of(TimeState state) {
  constexpr std::string_view kNames[] = {"cpu", "runqueue", "sleep", "irq"};
  return kNames[static_cast<size_t>(state)];
}

// Another task, or an interrupt, that had a part in a wait.
struct Actor {
  static constexpr std::string_view kInterrupt = "(interrupt)";

  std::string_view comm;  // empty if there was none
  Tid tid = 0;            // 0 for an interrupt
  StackRef stack;         // in the kernel

  explicit operator bool() const { return !comm.empty(); }
  auto operator<=>(const Actor&) const = default;  // NOLINT(modernize-use-nullptr): its generated `< 0`
};

// A time that one task spent in one state.
struct Stretch {
  Tid tid = 0;
  TimeState state = TimeState::cpu;
  uint32_t cpu = 0;
  uint64_t from_ns = 0;
  uint64_t until_ns = 0;
  TaskPlace place;  // of a wait
  Actor waker;      // of a sleep
};

class ActivitySink {
 public:
  virtual ~ActivitySink() = default;

  // A task's stretches follow one another without a gap. One on a CPU ends at each sample, and comes before it.
  virtual void on_stretch(const Stretch& stretch) = 0;
  virtual void on_sample(const Event& event, uint64_t period, const TaskPlace& place) = 0;

  virtual void on_first_sight(Tid /*tid*/, uint64_t /*from_ns*/) {}
  virtual void on_task_gone(Tid /*tid*/) {}
};

}  // namespace zond
