#pragma once

#include <string>
#include <vector>

#include "plan/kernel.h"

namespace zond {

struct Check {
  std::string name;
  bool ok = false;
  std::string detail;
  std::string hint;
};

// What diagnose() needs in Kernel::files, besides the state.
std::vector<wire::FileQuery> diagnosis_queries();

// What this kernel can do, what is missing, and who else is tracing.
std::vector<Check> diagnose(const Kernel& kernel);

}  // namespace zond
