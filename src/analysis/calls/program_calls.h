#pragma once

#include "analysis/calls/call_nesting.h"
#include "analysis/calls/probe_cost.h"
#include "analysis/hist/hit_keys.h"
#include "analysis/hits/hit_assembler.h"

namespace zond {

// Gives a CallNesting the calls of a program's graph. Order does not say who has called whom, since a thread may
// switch stacks and leave calls without returning. A call's frame and its return address do.
class ProgramCalls final : private HitSink {
 public:
  // With room for the kernel's calls below.
  static constexpr uint32_t kDeepestCall = CallNesting::kDeepestTree - 96;

  ProgramCalls(const TraceInfo& info, CallNesting& nesting) : nesting_(nesting), hits_(info, {}, *this) {}

  // It is to get everything before the nesting does.
  HitAssembler& sink() { return hits_; }
  uint64_t record_count() const { return hits_.record_count(); }

  ProbeOverhead overhead() const;

 private:
  struct Callee {
    CallNesting::Function* function = nullptr;
    std::optional<NamedValue> result;
    uint64_t calls = 0;
    uint64_t tiny_calls = 0;
  };

  struct Key {
    Tid process = 0;
    uint64_t goroutine = 0;
    uint64_t frame = 0;
    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr): its generated `< 0`
  };

  struct Ending {
    Event event;  // without its data, which is in `bytes`
    std::string bytes;
    CallNesting::End end;
  };

  struct Open;
  using Calls = std::multimap<Key, Open>;  // in one frame, the latest first

  struct Open {
    Calls::iterator at;
    const HitSite* site = nullptr;
    Open* caller = nullptr;
    Open* callee = nullptr;
    uint32_t stack = 0;
    uint32_t depth = 0;
    Tid tid = 0;  // that last ran it
    uint32_t entry_address = 0;
    uint64_t began_ns = 0;
    uint64_t probe_hits = 0;
    bool is_in_tree = false;
    bool has_called = false;
    std::optional<uint64_t> jumped_over_ns;
    std::optional<Ending> ending;  // which waits for that of a callee at the same instruction

    uint64_t frame() const { return at->first.frame; }
  };

  // A thread's last hit.
  struct Trap {
    uint64_t ts_ns = 0;
    const EventFormat* format = nullptr;
    uint32_t address = 0;
    uint32_t goes_on_at = 0;  // 0 if that is not known
    bool was_entry = false;
  };

  void on_hit(const Hit& hit) override;
  void on_jumped_over(const OpenCall& call) override;
  void on_loss(const Loss& loss) override;
  void on_task_end(Tid tid) override { traps_.erase(tid); }

  Callee& callee_of(const HitSite& site);
  static Key key_of(const OpenCall& call) { return {call.process, call.goroutine, call.frame}; }
  Open* find(const OpenCall& call);
  Open* find_caller(const Key& key, const OpenCall& call);
  bool take_trap(const Hit& hit);
  void enter(const Hit& hit);
  void leave(const Hit& hit);
  void drop_callees(Open& call, const Event& now);
  void close(Open& call, const Event& event, CallNesting::End end);
  void close_at_its_ending(Open& call);

  CallNesting& nesting_;
  HitAssembler hits_;
  std::vector<Callee> callees_;  // by site
  Calls calls_;
  std::unordered_map<Tid, Trap> traps_;
  HitCostEstimate cost_;
  ProbeOverhead overhead_;
  uint32_t stacks_ = 0;
};

}  // namespace zond
