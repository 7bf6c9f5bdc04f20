#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "run/driver.h"

namespace zond {

// A machine that was named when the server started.
struct UiTarget {
  std::string name;
  std::vector<std::string> options;  // that make zond work on it
  bool is_local = false;
};

struct UiSettings {
  std::vector<UiTarget> targets;
  std::vector<std::string> files;          // the last is shown, and compared with the one before
  uint16_t port = 0;                       // 0 for any free one
  std::string program = "/proc/self/exe";  // the zond that captures

  // The command line's own parser, for the words after `zond`. Throws UsageError.
  std::function<RunSettings(std::vector<std::string>)> parse;
};

}  // namespace zond
