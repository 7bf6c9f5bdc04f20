#pragma once

#include "plan/planning.h"

namespace zond {

// Where the kernel cannot unwind past a return probe, StackMender finishes a stack from the one that was taken when
// the call began. This gives each return probe that has no entry probe one for that purpose.
void add_entries_for_return_stacks(const Planning& planning);

}  // namespace zond
