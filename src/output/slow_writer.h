#pragma once

#include "analysis/activity/slow_calls.h"
#include "output/output.h"

namespace zond {

void write_slow_calls(Output& output, const SlowCalls& calls, std::optional<size_t> top);

}  // namespace zond
