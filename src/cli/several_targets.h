#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/target_options.h"
#include "output/host_column.h"

namespace zond {

struct TargetReport {
  std::string host;
  std::string bytes;
};

// Does a verb's work for one target, and returns its exit status. It may leave a report for the totals.
using WorkOnTarget = std::function<int(const TargetOptions& one, std::string& report)>;
using WriteTotals = std::function<void(Output&, HostColumn&, const std::vector<TargetReport>&)>;

// Forks a zond for each target, so that one that is slow or fails holds up no other, and merges what they print.
// Like fork(), it returns in each of them, with what `work` returned or threw.
int run_on_each_target(const TargetOptions& targets, Format format, const WorkOnTarget& work,
                       const WriteTotals& write_totals = {});

// The same, for a verb that can simply run again once `targets` is narrowed to one.
int run_again_for_each(TargetOptions& targets, Format format, const std::function<int()>& run);

}  // namespace zond
