#pragma once

#include <string>
#include <vector>

#include "base/file.h"

namespace zond {

// What the kernel logs from now on.
class KernelLog {
 public:
  KernelLog();

  void tolerate(const std::string& text) { tolerated_.push_back(text); }

  // Each line since the last call that has the level of a warning or worse, but for those that no tracer causes.
  std::string take_warnings();

 private:
  Fd file_;
  std::vector<std::string> tolerated_;
};

}  // namespace zond
