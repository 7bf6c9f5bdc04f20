#pragma once

#include <vector>

#include "base/file.h"
#include "wire/step.h"

namespace zond::agent {

// It lasts while `events` are open. Returns errno, or 0.
int open_watchpoint(const wire::Watchpoint& watch, std::vector<Fd>& events);

}  // namespace zond::agent
