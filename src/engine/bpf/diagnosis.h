#pragma once

#include "model/check.h"
#include "target/agent.h"
#include "target/kernel.h"

namespace zond::bpf {

// For `doctor`. The kernel's symbols and sources must be there.
void add_checks(Agent& agent, Kernel& kernel, std::vector<Check>& checks);

}  // namespace zond::bpf
