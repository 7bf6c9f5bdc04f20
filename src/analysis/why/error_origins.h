#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/hits/hit_assembler.h"

namespace zond {

// Failing calls that came about in the same way.
struct ErrorOrigin {
  std::string probe;  // as typed
  int error_number = 0;
  std::string function;            // the first to return the error
  std::vector<std::string> chain;  // its callers, innermost first, up to the probed function
  bool is_certain = false;
  uint64_t hits = 0;
  Tid tid = 0;  // of the first such call
  std::string comm;
};

// Follows the error of each failing call of a graph's roots inward, for as long as a callee returned that very error.
// Return values come from the graph tracer, or from return probes beside it.
// Where a root has a condition, the hits of another probe say which of its calls are meant.
class ErrorOrigins : public EventSink {
 public:
  static constexpr size_t kMostOrigins = 1024;

  // Whether a function's type lets it return an error; nothing if its type is not known.
  using CanFail = std::function<std::optional<bool>(std::string_view name, std::string_view module)>;

  ErrorOrigins(const TraceInfo& info, CanFail can_fail);

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override;
  void on_task_change(const TaskChange& change) override;
  void on_task_end(Tid tid) override;

  // The commonest first.
  std::vector<ErrorOrigin> origins() const;
  bool has_origins() const { return !origins_.empty(); }

  // The functions through which the failing calls' errors could have come, the nearest to a root first.
  std::vector<std::string> suspects() const;

  bool has_conditions() const { return tests_.has_value(); }
  uint64_t calls() const { return calls_; }
  uint64_t failures_left_out() const { return failures_left_out_; }
  uint64_t record_count() const { return record_count_; }
  const std::set<std::string>& what_was_hit() const { return what_was_hit_; }

 private:
  struct Function {
    std::string name;
    std::optional<bool> can_fail;
    bool has_probe = false;
    bool is_probe_handler = false;
  };

  // An error that came out of a callee, and the functions that passed it on, innermost first.
  struct Lead {
    int error_number = 0;
    std::vector<const Function*> path;
    bool is_certain = false;
  };

  struct Frame {
    const Function* function = nullptr;
    const HitSite* root = nullptr;
    uint8_t context = 0;
    bool is_aside = false;    // in an interrupt or a probe, which has nothing to do with the call below it
    bool can_carry = false;   // an error from here could reach the root
    bool has_exited = false;  // and waits for its return probe
    bool is_meant = false;    // by its root's condition
    bool has_callees = false;
    bool has_unknown_callee = false;
    uint64_t began_ns = 0;
    uint64_t changes_at_entry = 0;
    std::optional<uint64_t> result;
    std::vector<Lead> leads;  // the latest for each error
  };

  // A root's call that has returned.
  struct Outcome {
    const HitSite* root = nullptr;
    uint64_t began_ns = 0;
    uint64_t ended_ns = 0;
    std::optional<Lead> lead;  // if it failed
  };

  struct MeantCalls final : HitSink {
    explicit MeantCalls(ErrorOrigins& owner) : origins(owner) {}
    void on_hit(const Hit& hit) override { origins.on_meant_call(hit); }
    ErrorOrigins& origins;
  };

  struct Task {
    std::optional<Outcome> untested;  // the last, whose probe's hit may still come
    std::vector<Frame> frames;
    std::map<const Function*, size_t> suspects;            // with their least depth
    std::map<const Function*, uint64_t> results_at_entry;  // the register, of those that have a probe for it
    int64_t last_result = 0;
    uint64_t result_changes = 0;
  };

  const Function* function_at(uint64_t address);
  void enter(const Event& event, Task& task);
  Frame* unwind_to(Task& task, const Function* function, const Event& event);
  void leave(Task& task, const Event& event);
  int error_of(const Frame& frame, Task& task) const;
  void on_meant_call(const Hit& hit);
  void take(const Frame& frame, const std::optional<Lead>& lead, Task& task, const Event& event);
  void report(const Outcome& outcome, const Task& task, const Event& event);

  const TraceInfo& info_;
  CanFail can_fail_;
  HitSiteTable sites_;
  std::set<std::string, std::less<>> probed_;
  std::set<const EventFormat*> result_probes_;
  std::set<std::string> tested_;  // the roots that have conditions, as typed
  MeantCalls meant_calls_{*this};
  std::optional<HitAssembler> tests_;
  std::map<std::string, Function> functions_;
  std::unordered_map<uint64_t, const Function*> by_address_;
  std::unordered_map<int64_t, Task> tasks_;
  std::map<std::pair<int, std::vector<const Function*>>, ErrorOrigin> origins_;
  std::map<const Function*, size_t> suspects_;
  std::set<std::string> what_was_hit_;
  uint64_t gap_end_ns_ = 0;
  uint64_t calls_ = 0;
  uint64_t failures_left_out_ = 0;
  uint64_t record_count_ = 0;
};

}  // namespace zond
