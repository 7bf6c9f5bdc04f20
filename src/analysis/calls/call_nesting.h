#pragma once

#include <algorithm>
#include <list>
#include <set>

#include "analysis/calls/call_tree.h"
#include "analysis/hits/hit_sites.h"
#include "analysis/recent_tasks.h"

namespace zond {

// A whole system's graph, as other tools record it, has roots that never return, and reading it must stay small.
constexpr size_t kMostRecordedCallsHeld = 200'000;

struct GraphOptions {
  uint32_t depth = UINT32_MAX;  // levels to keep; 1 is the roots alone
  uint64_t over_ns = 0;
  std::vector<std::string> excluded;  // with all that they call
  std::vector<uint32_t> cpus;         // where a root must begin
  bool hides_interrupts = false;
  bool measures_off_cpu = false;
  size_t most_calls_held = 1'000'000;
};

// The kernel records the whole register, where an int's error reads 0x00000000ffffffea.
inline int64_t result_of(uint64_t recorded) {
  const int64_t as_int = sign_extend(recorded, 4);
  return recorded >> 32 == 0 && as_int < 0 && as_int >= -4095 ? as_int : static_cast<int64_t>(recorded);
}

// Builds each stack's call trees from the beginnings and ends of calls, however those were traced. Of an Event it takes
// the task, the time, the CPU and the flags. It reads the record only for a root's condition, and keeps it for values.
class CallNesting : public EventSink {
 public:
  struct Function : GraphFunction {
    const HitSite* root = nullptr;              // null if no tree begins with it
    const BoundCondition* condition = nullptr;  // that such a tree must meet
    bool is_excluded = false;
    bool starts_interrupt = false;
    bool was_root = false;
  };

  struct End {
    Call::State state = Call::State::returned;
    std::optional<uint64_t> duration_ns;  // if it is known better than by the events' times
    std::optional<int64_t> result;
    std::optional<uint64_t> began_ns;  // says which call it is; without it, the function's innermost
    uint64_t probe_hits = 0;
  };

  // Far deeper than the kernel's own return stack, so only a damaged recording gets there.
  static constexpr size_t kDeepestTree = 4096;

  CallNesting(const TraceInfo& info, GraphOptions options, CallTreeSink& sink);

  Function& add_function(GraphFunction function);
  void enter(Function& function, const Event& event);

  // The calls that are still open inside it end too. The end of a call that is not open is ignored.
  void leave(const Function& function, const Event& event, const End& end);

  // Of other events it needs only the task switches, for the time off the CPU.
  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override;
  void on_task_change(const TaskChange& change) override;
  void on_task_end(Tid tid) override;
  void on_time(uint64_t ts_ns) override { now_ns_ = std::max(now_ns_, ts_ns); }
  void on_end() override;

  // A program may have many stacks for one thread. The task's events are on this one until it is told another.
  void switch_stack(const Event& event, uint32_t stack);
  void end_stack(uint32_t stack);
  void set_probe_cost(std::optional<uint64_t> hit_ns) { probe_hit_ns_ = hit_ns; }

  // Puts text into the tree of the event's task. Outside any call, it is a tree of its own.
  void add_note(const Event& event, std::string_view text);

  bool has_delivered() const { return has_delivered_; }

  // The names and the probes, as typed, of the roots that were called.
  std::set<std::string> what_was_hit() const;

 private:
  static constexpr size_t kHidden = SIZE_MAX;

  struct Frame {
    const Function* function = nullptr;
    size_t call = kHidden;  // in Task::calls
    uint64_t began_ns = 0;
    uint64_t callees_ns = 0;
    uint64_t off_cpu_before_ns = 0;
  };

  struct Task {
    Tid tid = 0;
    Tid runner = 0;  // of a program's stack: the thread that it was last on
    std::vector<Frame> frames;
    std::vector<Call> calls;
    std::vector<CallDetails> details;
    std::list<GraphFunction> notes;
    Event root_entry;
    std::string root_bytes;
    uint64_t off_cpu_ns = 0;
    uint64_t switched_out_ns = 0;
    std::optional<uint64_t> exited_ns;
  };

  Task& task_of(const Event& event);
  Task* find_task(int64_t key);
  bool is_root(const Function& function, const Event& event) const;
  static CallDetails& details_of(Task& task, size_t call);
  void finish_call(Task& task, const Event& exit, const End& end);
  void abandon_call(Task& task, Call::State state);
  void drop_call(Task& task, size_t call);
  void abandon_tree(Task& task, Call::State state);
  void abandon_all(Call::State state);
  void deliver(Task& task);
  bool is_time_for_a_piece(const Task& task) const;
  void deliver_piece(Task& task);

  const TraceInfo& info_;
  GraphOptions options_;
  CallTreeSink& sink_;
  std::vector<FunctionPattern> excluded_;
  std::list<Function> functions_;
  std::unordered_map<int64_t, Task> tasks_;
  std::unordered_map<int64_t, Task*> stacks_;  // by the threads that are on them
  RecentTasks<Task> recent_tasks_;
  const EventFormat* task_switch_ = nullptr;
  const Field* next_task_ = nullptr;
  std::vector<Call> spare_calls_;  // the room of a large tree, for the next task that needs as much
  size_t calls_held_ = 0;
  bool has_delivered_ = false;
  uint64_t now_ns_ = 0;
  std::optional<uint64_t> probe_hit_ns_;
};

}  // namespace zond
