#pragma once

#include <functional>

#include "output/host_column.h"
#include "run/targets.h"

namespace zond {

struct TargetReport {
  std::string host;
  std::string bytes;
};

// Does a verb's work for one target, and returns its exit status. It may leave a report for the totals.
using WorkOnTarget = std::function<int(const Targets& one, std::string& report)>;
using WriteTotals = std::function<void(Output&, HostColumn&, const std::vector<TargetReport>&)>;

// Forks a zond for each target, so that one that is slow or fails holds up no other, and merges what they print.
// With one target it only calls `work`. Else, like fork(), it returns in each of them, with what `work` returned or
// threw.
int run_on_each_target(const Targets& targets, Format format, const WorkOnTarget& work,
                       const WriteTotals& write_totals = {});

}  // namespace zond
