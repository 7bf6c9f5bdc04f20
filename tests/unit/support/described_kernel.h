#pragma once

#include <string>

#include "plan/kernel.h"

namespace zond {

// What a real kernel offered, as scripts/guest/describe-kernel saw it: "6.1", "6.12" or "full".
Kernel described_kernel(const std::string& name);

}  // namespace zond
