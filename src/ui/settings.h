#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace zond {

// A machine that was named when the server started.
struct UiTarget {
  std::string name;
  std::vector<std::string> options;  // that make zond work on it
  bool is_local = false;
};

struct UiSettings {
  std::vector<UiTarget> targets;
  std::string file;
  uint16_t port = 0;                       // 0 for any free one
  std::string program = "/proc/self/exe";  // the zond that captures
};

}  // namespace zond
