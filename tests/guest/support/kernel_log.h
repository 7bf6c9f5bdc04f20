#pragma once

#include <string>

#include "base/file.h"

namespace zond {

// What the kernel logs from now on.
class KernelLog {
 public:
  KernelLog();

  // Each line since the last call that has the level of a warning or worse, but for those that no tracer causes.
  std::string take_warnings();

 private:
  Fd file_;
};

}  // namespace zond
