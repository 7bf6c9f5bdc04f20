#pragma once

#include <deque>

#include "analysis/activity/activity_reader.h"
#include "analysis/activity/breakdown.h"
#include "analysis/activity/history.h"
#include "analysis/latency/interrupt_taps.h"

namespace zond {

// Remembers what every task and CPU has done, so that any time in the past can be explained once it turns out to
// matter.
class TaskHistories final : public EventStage, private ActivitySink {
 public:
  struct Span {
    int64_t task = 0;  // Event::task_key()
    uint64_t from_ns = 0;
    uint64_t until_ns = 0;
    bool is_in_interrupt = false;
  };

  explicit TaskHistories(const TraceInfo& info);

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override;

  // Adds exactly that time. With `follows_others`, also what the wakers, and those who had the CPU, did meanwhile.
  void explain(const Span& span, bool follows_others, Breakdown& into) const;

 private:
  struct Handler {
    InterruptTaps::Entry entry;
    uint64_t from_ns = 0;
  };
  struct Task {
    History history;  // all but its time on a CPU, which is the rest
    uint64_t first_ns = 0;
    bool is_gone = false;
    std::optional<Handler> handler;  // the outermost that has interrupted it
  };
  struct Search {
    int depth = 0;
    double weight = 1;  // the part of the span that counts
    size_t* steps_left = nullptr;
  };

  void on_stretch(const Stretch& stretch) override;
  void on_sample(const Event& event, uint64_t period, const TaskPlace& place) override;
  void on_first_sight(Tid tid, uint64_t from_ns) override { tasks_[tid] = {.first_ns = from_ns}; }
  void on_task_gone(Tid tid) override;

  void add_handler_time(Task& task, uint64_t until_ns);
  void explain(const Span& span, const Search& search, Breakdown& into) const;
  void follow(const Actor& actor, const History::Piece& wait, const Search& search, Breakdown::Share& into) const;

  const TraceInfo& info_;
  FunctionStacks stacks_;
  ActivityReader reader_;
  InterruptTaps interrupts_;
  std::unordered_map<int64_t, Task> tasks_;
  std::unordered_map<uint32_t, History> cpus_;
  std::deque<Tid> gone_;
};

}  // namespace zond
