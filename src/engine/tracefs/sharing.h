#pragma once

#include "target/kernel.h"

// Who else uses the parts of ftrace that exist only once. Each answer is a reason for people, or empty for nobody.
namespace zond {

constexpr const char* kTopLevelClaim = "the top-level buffer";
constexpr const char* kGraphRootsClaim = "the graph roots";
constexpr const char* kProfilerClaim = "the function profiler";

// "another zond (pid 12: zond graph f) is using the graph roots"
std::string zond_claiming(const Kernel& kernel, std::string_view claim);

std::string why_top_level_is_busy(const Kernel& kernel);
std::string why_profiler_is_busy(const Kernel& kernel);

// Settings that exist only at the top level, yet make every instance's function_graph leave calls out.
std::string why_graph_is_thinned(const Kernel& kernel);

// Someone whose function_graph would be thinned if we set roots.
std::string other_graph_user(const Kernel& kernel, bool counting_top_level);

// Options that look per-instance, and change what every instance's function tracer records.
std::string why_function_tracer_is_altered(const Kernel& kernel);

}  // namespace zond
