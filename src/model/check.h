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

// For something that a kernel may be built with.
inline Check built_in(std::string name, bool is_there, std::string use, const std::string& option,
                      const std::string& otherwise = {}) {
  if (is_there) return {std::move(name), true, std::move(use)};
  return {std::move(name), false, "not in this kernel" + (otherwise.empty() ? "" : "; " + otherwise),
          "it needs " + option};
}

// One line of `zond doctor --overhead`.
struct ProbeCost {
  std::string kind;
  std::optional<uint64_t> ns;      // of one hit
  std::optional<double> relative;  // to a tracepoint
  std::string problem;             // why it was not measured
};

}  // namespace zond
