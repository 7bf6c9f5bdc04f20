#pragma once

#include <optional>

#include "analysis/calls/call_tree.h"
#include "analysis/diff/significance.h"

namespace zond {

// All that goes by one name in a recording. That name is its key, which is the same in every build and on any machine.
struct RunFunction : GraphFunction {
  std::string shown_name;
  uint64_t key_hash = 0;
  bool is_chance = false;  // the kernel calls it when it sees fit, so it is no part of a path
  bool has_chance_callees = false;

  uint64_t hits = 0;
  uint64_t own_hits = 0;  // of a profile's hits, those at the end of their stacks; else all
  uint64_t root_hits = 0;
  uint64_t total = 0;
  uint64_t self = 0;
  bool is_timed = false;
  bool lacks_self = false;
  GroupedValues costs;               // each call's self time, or failing that its duration
  std::optional<Moments> cost_sums;  // where the recording has only those

  uint64_t cost() const { return lacks_self ? total : self; }
  Estimate mean_cost() const { return cost_sums ? Estimate::of(*cost_sums) : costs.arithmetic_mean(); }
  Estimate typical_cost() const { return cost_sums ? Estimate() : costs.geometric_mean(); }
};

}  // namespace zond
