#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/bpf/objects.h"
#include "agent/undo/guarded_files.h"
#include "base/file.h"
#include "wire/step.h"

namespace zond::agent {

// Carries out actions, and keeps the files that they hold open.
class ActionRunner {
 public:
  // Returns errno, or 0.
  int run(const Step& step);
  int run(const Action& action);

  const GuardedFiles& guarded_files() const { return guarded_files_; }
  BpfObjects& bpf() { return bpf_; }

 private:
  GuardedFiles guarded_files_;
  std::map<std::string, Fd> held_;
  std::map<std::string, std::vector<Fd>> watchpoints_;
  BpfObjects bpf_;
};

}  // namespace zond::agent
