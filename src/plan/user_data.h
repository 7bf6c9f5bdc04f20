#pragma once

#include "plan/planning.h"

namespace zond {

// Newer kernels copy what a system call's arguments point to, such as all that is written, into its event. This
// switches that off in the capture's instance, unless the request names such a field. The kernel has one switch for all
// events, so this throws Error if some of them ask for their data and others do not.
void add_user_data_step(const Planning& planning, const std::string& directory);

}  // namespace zond
