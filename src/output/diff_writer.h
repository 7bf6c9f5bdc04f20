#pragma once

#include "analysis/diff/comparison.h"
#include "output/output.h"

namespace zond {

// Without `top`, records have every change, and text the largest and all that are significant.
void write_comparison(Output& output, const RunComparison& comparison, std::optional<size_t> top);

// "good.dat has the call graphs of vfs_read, with 40 functions"
std::string describe_content(const Run& run);

}  // namespace zond
