#pragma once

#include "model/question.h"
#include "target/kernel.h"

namespace zond {

// What an attempt at set-up has shown that no look at the kernel could. The next plan takes another way.
struct Setbacks {
  std::string graph_refused;        // why function_graph could not be switched on
  bool filter_needs_names = false;  // the function filter takes no line numbers, as before Linux 5.1
  std::string triggers_refused;
  bool tracer_needs_top_level = false;
};

enum class Tracer : uint8_t { none, function, graph, profiler };

// How plain function names are followed. With Tracer::none, it is by kprobes.
struct TracerChoice {
  Tracer tracer = Tracer::none;
  bool on_top_level = false;
  bool sets_roots = false;  // else a graph records every call, and is pruned on the host
  bool clears_graph_settings = false;
  bool could_be_graph = false;  // kprobes were chosen only so that the kernel counts their hits
  std::string why_probes;       // a note for the user, when kprobes are a fallback
  std::string why_pruned;
};

// Takes the best way that disturbs nobody. Throws Error when the question leaves none.
TracerChoice choose_tracer(const Question& question, const Kernel& kernel, const Setbacks& setbacks);

}  // namespace zond
