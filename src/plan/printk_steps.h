#pragma once

#include <string>

#include "plan/planning.h"

namespace zond {

// trace_printk writes to one buffer for the whole machine. This takes the way to it that disturbs nobody, and the
// clock that goes with that way. Throws Error if there is none.
void choose_printk_way(const Planning& planning);

// `instance` is the capture's own.
void add_printk_steps(const Planning& planning, const std::string& instance);

}  // namespace zond
