#pragma once

#include "symbols/file_source.h"

namespace zond {

// Linux emulates an x86 call that has a probe, and most versions then leave the shadow stack as it was, so the return
// kills a process that has one. This says whether any process has, or the command asks the C library for one.
bool may_have_shadow_stacks(FileSource& files, const std::vector<std::string>& command);

}  // namespace zond
