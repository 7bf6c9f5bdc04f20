#pragma once

#include <functional>
#include <string>

#include "decode/trace_info.h"
#include "plan/plan.h"
#include "target/agent.h"

namespace zond {

// The kernel's own counts of what a stopped capture lost and missed. `note` hears of anything else that spoilt it.
TraceTotals read_final_statistics(Agent& agent, const Plan& plan, const Kernel& kernel,
                                  const std::function<void(const std::string&)>& note);

}  // namespace zond
