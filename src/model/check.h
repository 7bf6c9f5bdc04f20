#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace zond {

// One line of `zond doctor`.
struct Check {
  std::string name;
  bool ok = false;
  std::string detail;
  std::string hint;
};

// One line of `zond doctor --overhead`.
struct ProbeCost {
  std::string kind;
  std::optional<uint64_t> ns;      // of one hit
  std::optional<double> relative;  // to a tracepoint
  std::string problem;             // why it was not measured
};

}  // namespace zond
