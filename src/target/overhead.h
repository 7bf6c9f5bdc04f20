#pragma once

#include <optional>
#include <string>
#include <vector>

#include "target/agent.h"

namespace zond {

struct ProbeCost {
  std::string kind;
  std::optional<uint64_t> ns;      // of one hit
  std::optional<double> relative;  // to a tracepoint
  std::string problem;             // why it was not measured
};

// The agent times a loop of its own with each kind of probe in it, and without.
std::vector<ProbeCost> measure_probe_costs(Agent& agent);

}  // namespace zond
