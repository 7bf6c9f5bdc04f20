#pragma once

#include "engine/bpf/loader.h"
#include "engine/bpf/read/cells.h"
#include "engine/bpf/selection.h"
#include "engine/bpf/task_programs.h"

namespace zond::bpf {

// What one kind of question comes to: its programs, and what their output means.
struct Job {
  std::deque<ProbedSite> sites;  // all whose messages may come
  std::vector<ProbeEvent> probes;
  std::vector<std::string> notes;
  std::vector<Step> stand_ins;
  TaskNeeds tasks;
  CellDecoder decode_cell;  // null if the hits come as events
  size_t functions = 0;     // that have no site of their own
};

struct Planning {
  const Sites& sites;
  const Setbacks& setbacks;
  const std::vector<Tid>& trapping_processes;
  Environment& environment;
  Loader& loader;
};

// These give the loader their programs, and throw EngineCannot. The job must stay where it is.
void plan_probes(const Planning& planning, ProbedSite::Output output, Job& job);
void plan_failing_calls(const Planning& planning, Job& job);
void plan_latencies(const Planning& planning, Job& job);

}  // namespace zond::bpf
