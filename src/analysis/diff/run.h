#pragma once

#include "analysis/calls/call_summary.h"
#include "analysis/diff/call_paths.h"
#include "analysis/trace_walk.h"
#include "model/totals.h"

namespace zond {

// What a recording comes to, for a comparison with another. Its parts point to each other.
struct Run {
  enum class Kind : uint8_t { counts, graph, profile };

  std::string name;  // of its file
  Kind kind = Kind::counts;
  Measure measure{true, "call", "duration"};  // of `total` and `self`
  std::optional<uint64_t> length_ns;
  bool is_of_command = false;
  TraceTotals totals;
  std::map<std::string, RunFunction, std::less<>> functions;  // by their keys
  CallPaths paths;                                            // of a graph
  CallSummary merged;                                         // by the keys, if it is to be drawn
};

// Fills in a Run, from events or from the profiler's tables.
class RunReader final : public TraceSink {
 public:
  RunReader(const TraceInfo& info, bool is_to_be_drawn, Run& run)
      : info_(info), is_to_be_drawn_(is_to_be_drawn), run_(run) {}

  void add(const Total& total);

  void on_hit(const Hit& hit) override;
  void on_tree(const CallTree& tree) override;
  void on_profile(const Profile& profile) override;
  void on_end() override;

 private:
  // What a function of a graph is to the scheduler.
  enum class Scheduling : uint8_t { none, sleep, preemption, begins_switch, ends_switch };

  struct Folded {
    RunFunction* function = nullptr;
    Scheduling scheduling = Scheduling::none;
  };

  RunFunction& function_named(std::string_view name, bool has_binary = false);
  Folded fold(const GraphFunction& function);
  void keep_plain_calls(const CallTree& tree);

  const TraceInfo& info_;
  bool is_to_be_drawn_;
  Run& run_;
  AddressMap<Folded> by_address_;  // of a site or a graph's function
  std::vector<Call> calls_;
  std::vector<RunFunction*> functions_;          // of those
  std::vector<const GraphFunction*> originals_;  // by depth in the tree
  std::vector<size_t> kept_as_;                  // the same: each one's place in calls_
};

}  // namespace zond
