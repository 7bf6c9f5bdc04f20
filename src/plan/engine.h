#pragma once

#include <string>

#include "plan/kernel.h"
#include "plan/request.h"

namespace zond {

enum class Tracer : uint8_t { none, function, graph, profiler };

// How plain function names are followed. With Tracer::none, it is by kprobes.
struct EngineChoice {
  Tracer tracer = Tracer::none;
  bool on_top_level = false;
  bool sets_roots = false;  // else a graph records every call, and is pruned on the host
  bool clears_graph_settings = false;
  std::string why_probes;  // a note for the user, when kprobes are a fallback
  std::string why_pruned;
};

// Takes the best way that disturbs nobody. Throws Error when the request leaves none.
EngineChoice choose_engine(const Request& request, const Kernel& kernel, const Setbacks& setbacks);

}  // namespace zond
