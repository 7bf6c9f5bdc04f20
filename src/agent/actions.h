#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/file.h"
#include "wire/step.h"

namespace zond::agent {

// Carries out actions, and keeps the files that they hold open.
class ActionRunner {
 public:
  // Returns errno, or 0.
  int run(const Action& action);

 private:
  std::map<std::string, Fd> held_;
  std::map<std::string, std::vector<Fd>> watchpoints_;
};

}  // namespace zond::agent
