#pragma once

#include "output/output.h"
#include "plan/plan.h"

namespace zond {

// --dry-run: every step in the order it would run, the undoing too.
void print_plan(Output& output, const Plan& plan);

}  // namespace zond
