// Waits for the kernel's locks, by lock and caller, and for futexes, by the program's stack.
#include <fmt/core.h>

#include "analysis/activity/place_text.h"
#include "analysis/hits/hit_assembler.h"
#include "analysis/hits/stack_joiner.h"
#include "analysis/latency/kinds.h"
#include "base/strings.h"

namespace zond {
namespace {

constexpr std::string_view kFutexType = "futex";

// From the flags of lock:contention_begin.
std::string lock_type(uint64_t flags) {
  enum : uint8_t { kSpin = 1, kRead = 2, kWrite = 4, kRealTime = 8, kPerCpu = 16, kMutex = 32 };
  const auto has = [&](uint64_t flag) { return (flags & flag) != 0; };
  if (has(kMutex)) return "mutex";
  if (!has(kRead | kWrite)) return has(kRealTime) ? "rt_mutex" : has(kSpin) ? "spinlock" : "semaphore";
  // A real-time kernel makes both its rwlocks and its rwsems of an rwbase_rt.
  const std::string kind = has(kPerCpu)     ? "percpu_rwsem"
                           : has(kRealTime) ? "rwbase_rt"
                           : has(kSpin)     ? "rwlock"
                                            : "rwsem";
  return kind + (has(kWrite) ? " (write)" : " (read)");
}

bool is_locking_code(std::string_view name) {
  static const std::vector<std::string_view> kBeginnings = split_words(
      "raw_spin_lock raw_read_lock raw_write_lock do_raw_ native_queued_ pv_queued_ queued_ mutex_lock ww_mutex_lock "
      "rwsem_down_ down_ percpu_down_ percpu_rwsem_ rt_mutex_ rt_spin_lock rt_read_lock rt_write_lock rtlock_ rwbase_ "
      "mmap_read_lock mmap_write_lock trace_contention_");
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return name == "down" ||
         std::ranges::any_of(kBeginnings, [&](auto beginning) { return name.starts_with(beginning); });
}

class LockLatency final : public LatencyAnalysis {
 public:
  using LatencyAnalysis::LatencyAnalysis;

  void on_time(uint64_t ts_ns) override { assembler_.on_time(ts_ns); }
  void on_end() override { assembler_.on_end(); }
  void on_task_end(Tid tid) override {
    assembler_.on_task_end(tid);
    open_.erase(open_.lower_bound({tid, 0}), open_.lower_bound({tid + 1, 0}));
  }

  // The longest in all first: a lock is rarely bad for one wait.
  LatencyReport report() const override {
    LatencyReport report = LatencyAnalysis::report();
    std::ranges::stable_sort(report.rows, std::greater(), &LatencyRow::total_ns);
    return report;
  }

 private:
  static constexpr uint64_t kInFutexCall = 0;  // in place of an address, which the end of the call lacks

  struct Wait {
    uint64_t from_ns = 0;
    uint32_t cpu = 0;
    uint64_t address = 0;
    std::string type;
    StackRef stack;
  };
  struct Hits final : HitSink {
    explicit Hits(LockLatency& owner) : locks(owner) {}
    void on_hit(const Hit& hit) override { locks.take_with_stacks(hit); }
    LockLatency& locks;
  };

  bool take(const Event& event) override {
    assembler_.on_event(event);
    return end_.matches(event) || ends_futex_call(event);
  }

  bool ends_futex_call(const Event& event) const {
    return std::ranges::any_of(futex_exits_, [&](const EventTap& exit) { return exit.matches(event); });
  }

  void take_with_stacks(const Hit& hit) {
    const Event& event = *hit.event;
    if (begin_.matches(event)) {
      // A mutex begins twice: when it spins, and when it goes to sleep.
      const uint64_t address = begin_.number(event, 0);
      if (!has_room(open_.size())) return;
      Wait& wait = open_[{event.task_key(), address}];
      if (wait.type.empty() || !is_unbroken_since(wait.from_ns))
        wait = {event.ts_ns, event.cpu, address, lock_type(begin_.number(event, 1)),
                stacks_.stack_of(hit.stack).without_tracer()};
      return;
    }
    if (end_.matches(event)) return end(event, end_.number(event, 0));
    if (ends_futex_call(event)) return end(event, kInFutexCall);
    for (const EventTap& entry : futex_entries_) {
      constexpr uint32_t kCommandBits = 127;
      if (!entry.matches(event) || !includes(std::span(kWaitingFutexCommands), entry.number(event, 1) & kCommandBits) ||
          !has_room(open_.size()))
        continue;
      open_[{event.task_key(), kInFutexCall}] = {event.ts_ns, event.cpu, entry.number(event, 0),
                                                 std::string(kFutexType), stacks_.stack_of(hit.user_stack)};
    }
  }

  static std::string caller_of(const Wait& wait) {
    if (wait.type == kFutexType) return brief_user_stack(wait.stack);
    for (const StackFunction* function : wait.stack.functions()) {
      if (!is_locking_code(function->name)) return function->name;
    }
    return {};
  }

  // Empty for a lock in memory that was allocated.
  std::string static_name_of(const Wait& wait) const {
    const KernelSymbol* symbol = wait.type == kFutexType ? nullptr : info().symbols.find(wait.address);
    if (symbol == nullptr || symbol->is_code()) return {};
    const uint64_t offset = wait.address - symbol->address;
    return std::string(symbol->name) + (offset == 0 ? "" : fmt::format("+{:#x}", offset));
  }

  // Locks without a name are as many as the objects that they are in, so those of one caller share a row.
  void end(const Event& event, uint64_t key) {
    const auto open = open_.extract({event.task_key(), key});
    if (!open || !is_unbroken_since(open.mapped().from_ns) || !is_chosen_cpu(open.mapped().cpu)) return;
    const Wait& wait = open.mapped();
    const std::string symbol = static_name_of(wait);
    const std::string name = symbol.empty() ? fmt::format("{:#x}", wait.address) : symbol;
    const std::string caller = caller_of(wait);
    const bool is_futex = wait.type == kFutexType;

    Tally& tally = tally_of(symbol + " " + wait.type + " " + caller, is_futex ? wait.stack.serial() : 0);
    if (++tally.hits == 1) {
      tally.row.context = wait.type;
      tally.row.caller = caller;
      if (is_futex) tally.row.user_stack = wait.stack.names();
    }
    tally.latencies.add(event.ts_ns - wait.from_ns);
    tally.row.total_ns = tally.row.total_ns.value_or(0) + event.ts_ns - wait.from_ns;
    if (!is_for_others(tally)) name_row(tally, name);
    if (LatencyStory* story = as_worst(name, wait.from_ns, event)) tell(*story, wait, caller, event.tid);
  }

  static void name_row(Tally& tally, const std::string& lock) {
    tally.count_label(lock);
    const size_t locks = tally.labels.size();
    tally.row.name = locks == 1 ? lock : fmt::format("({}{} locks)", locks, locks == Tally::kMostLabels ? "+" : "");
  }

  void tell(LatencyStory& story, const Wait& wait, const std::string& caller, Tid tid) const {
    const std::string task = task_name(tid, wait.from_ns);
    story.steps = {{"waited", 0, story.latency_ns, tid, task,
                    fmt::format("{} began to wait for this {}{}", task_label(task, tid), wait.type,
                                caller.empty() ? "" : ", in " + caller)},
                   {"returned", story.latency_ns.value_or(0), std::nullopt, tid, task, "the wait was over"}};
  }

  EventTap begin_{info(), "contention_begin", {"lock_addr", "flags"}};
  EventTap end_{info(), "contention_end", {"lock_addr"}};
  std::array<EventTap, 2> futex_entries_{
      {{info(), "sys_enter_futex", {"uaddr", "op"}}, {info(), "sys_enter_futex_time32", {"uaddr", "op"}}}};
  std::array<EventTap, 2> futex_exits_{{{info(), "sys_exit_futex"}, {info(), "sys_exit_futex_time32"}}};
  FunctionStacks stacks_{info().symbols};
  Hits hits_{*this};
  StackJoiner joiner_{info(), hits_};
  HitAssembler assembler_{info(), {}, joiner_};
  std::map<std::pair<int64_t, uint64_t>, Wait> open_;  // by task and lock
};

}  // namespace

const MakeLatencyAnalysis make_lock_latency = make_latency<LockLatency>;

}  // namespace zond
