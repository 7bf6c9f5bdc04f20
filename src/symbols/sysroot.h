#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/file.h"

namespace zond {

// A folder of this machine with unstripped copies of the target's binaries, or their debug files, in any layout.
class Sysroot {
 public:
  explicit Sysroot(std::string folder) : folder_(std::move(folder)) {}

  // `path` is the binary's on the target, and only says where to look first. Closed if no file has that build id.
  Fd open(const std::string& build_id, const std::string& path);

 private:
  void index_all();

  std::string folder_;
  std::optional<std::map<std::string, std::string>> by_build_id_;
};

}  // namespace zond
