#pragma once

#include "analysis/calls/flame.h"
#include "analysis/diff/run.h"

namespace zond {

struct Change {
  const RunFunction* before = nullptr;  // null on the side that lacks it
  const RunFunction* after = nullptr;
  double cost = 0;  // these two are the second run's, scaled, less the first's
  double hits = 0;
  bool is_significant = false;

  const RunFunction& either() const { return after != nullptr ? *after : *before; }
};

// How the second run was brought to the size of the first.
struct Scale {
  enum class Why : uint8_t {
    by_length,
    by_root_calls,
    equal,  // It was not scaled, for this reason or one of the next.
    unknown_length,
    whole_commands,
    same_work,
    asked,
  };

  Why why = Why::equal;
  double factor = 1;

  bool is_scaled() const { return why < Why::equal; }
};

// It points into the runs.
struct RunComparison {
  const Run& before;
  const Run& after;
  Scale scale;
  double drift = 1;  // the least factor by which three quarters of the functions' calls have slowed or quickened
  std::vector<Change> changes;  // the largest first
  std::vector<Divergence> divergences;
};

// Nothing if they are of different kinds, or have no name in common.
std::optional<RunComparison> compare(const Run& before, const Run& after, DiffQuestion::Scaling scaling);

// Each path is as wide as it is in the run that has more of it, so that what is gone shows too.
Flame flame_of(const RunComparison& comparison);

}  // namespace zond
