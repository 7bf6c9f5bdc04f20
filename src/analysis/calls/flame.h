#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/activity/profile.h"
#include "analysis/calls/call_summary.h"
#include "analysis/hits/hit.h"

namespace zond {

// A box of a flame graph. Boxes are listed depth first, so those up to `end` are its callees.
struct FlameNode : SummaryNode {
  uint64_t start = 0;
  uint64_t width = 0;  // total_ns, or more if calls that never returned had callees that did
  uint32_t end = 0;
};

// What a box has in each of two runs.
struct FlameChange {
  uint64_t before = 0;
  uint64_t after = 0;
  uint64_t self_before = 0;
  uint64_t self_after = 0;
};

struct Flame {
  std::vector<FlameNode> nodes;  // their names live as long as the FlameBuilder
  uint64_t width = 0;
  Measure measure;  // which every "_ns" is in
  uint64_t left_out = 0;
  std::vector<FlameChange> changes;  // one for each node, if it compares two runs
};

// From nodes that are listed depth first.
Flame lay_out(const std::vector<SummaryNode>& listed, const Measure& measure);

// Merges call trees by time. A trace without any is merged by its profile, or else by its hits' stacks, each under its
// task's name.
class FlameBuilder {
 public:
  explicit FlameBuilder(const TraceInfo& info) : info_(info) {}

  void add(const CallTree& tree);
  void add(const Hit& hit);
  void add(const Profile& profile);

  Flame flame() const;

 private:
  const GraphFunction& function_named(std::string_view name);
  void push_frame(std::string_view name);

  const TraceInfo& info_;
  CallSummary calls_;
  CallSummary stacks_;
  bool has_calls_ = false;
  Measure measure_;  // of `stacks_`
  std::map<std::string, GraphFunction, std::less<>> functions_;
  std::vector<Call> frames_;
};

}  // namespace zond
