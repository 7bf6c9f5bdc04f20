#pragma once

#include "cli/verb.h"

namespace zond {

// It does nothing yet. The program's name comes first. Throws UsageError.
Command parse_command_line(std::vector<std::string> arguments);

// All of zond, from its arguments (the program's name first) to its exit status.
int run_command_line(const std::vector<std::string>& arguments);

}  // namespace zond
