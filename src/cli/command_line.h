#pragma once

#include <string>
#include <vector>

namespace zond {

// All of zond, from its arguments (the program's name first) to its exit status.
int run_command_line(const std::vector<std::string>& arguments);

}  // namespace zond
