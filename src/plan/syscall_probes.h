#pragma once

#include <string>
#include <vector>

#include "plan/selection.h"

namespace zond {

struct SyscallParameter {
  std::string name;
  std::string type;
};

struct Syscall {
  std::string name;         // as its manual page has it
  std::string kernel_name;  // as its tracepoints and its function have it
  std::vector<SyscallParameter> parameters;
};

// By name, glob or number. Throws Error, with near matches, if there is none.
std::vector<Syscall> find_syscalls(const Sources& sources, const std::string& pattern);

// `syscall:NAME`: arguments, result and duration as one hit.
void select_syscalls(const Request& request, const Kernel& kernel, const Probe& probe, const std::string& pattern,
                     Selection& selection);

}  // namespace zond
