#pragma once

#include <string_view>
#include <vector>

#include "base/file.h"

namespace zond::agent {

// Sets the hardware watchpoint of an Action::Op::watch. It lasts while `events` are open. Returns errno, or 0.
int open_watchpoint(std::string_view setting, std::vector<Fd>& events);

}  // namespace zond::agent
