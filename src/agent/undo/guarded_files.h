#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/file.h"

namespace zond::agent {

// A uprobe stays at its offset when its file is written over, as `cp` does, and would then wreck the new program.
// A lease makes such a writer wait until the probes are gone.
class GuardedFiles {
 public:
  // Returns errno, or 0.
  int add(const std::string& path);
  void remove(const std::string& path) { leases_.erase(path); }

  std::vector<std::string> with_waiting_writer() const;

  // Those whose path now leads to another file, which has no probes.
  std::vector<std::string> replaced() const;

 private:
  std::map<std::string, Fd> leases_;
};

}  // namespace zond::agent
