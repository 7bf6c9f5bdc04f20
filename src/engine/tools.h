#pragma once

#include "target/agent.h"

namespace zond {

// What `doctor` and `mark` ask of the engines.

// What this kernel can do, what is missing, and who else is tracing.
std::vector<Check> diagnose(Agent& agent, std::shared_ptr<FileSource> files);

// The agent times a loop of its own with each kind of probe in it, and without.
std::vector<ProbeCost> measure_probe_costs(Agent& agent);

struct Mark {
  std::string text;
  bool starts = false;  // the recording, before the text
  bool stops = false;   // and after it
};

struct MarkReceipt {
  size_t captures = 0;
  size_t missed = 0;  // by those that are paused, or narrowed to other CPUs
};

// Puts it into each running capture.
MarkReceipt put_mark(Agent& agent, const Mark& mark);

}  // namespace zond
