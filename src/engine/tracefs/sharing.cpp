#include "engine/tracefs/sharing.h"

#include "engine/tracefs/state.h"

namespace zond {
namespace {

// "set_event lists sched:sched_switch and 3 more"
std::string first_list_in_use(const Kernel& kernel, std::initializer_list<const char*> paths) {
  for (const char* path : paths) {
    const std::vector<std::string_view> entries = kernel.files.entries(path);
    if (entries.empty()) continue;
    const std::string more = entries.size() > 1 ? " and " + std::to_string(entries.size() - 1) + " more" : "";
    return std::string(path) + " lists " + std::string(entries.front()) + more;
  }
  return {};
}

std::string unless_set_to(const Kernel& kernel, const char* path, std::string_view usual) {
  const std::string_view value = kernel.files.text(path);
  return value.empty() || value == usual ? "" : std::string(path) + " is " + std::string(value);
}

std::string first_reason(std::initializer_list<std::string> reasons) {
  const auto* found = std::ranges::find_if(reasons, [](const auto& reason) { return !reason.empty(); });
  return found == reasons.end() ? "" : *found;
}

std::string events_held_by_top_level(const Kernel& kernel) {
  const uint64_t held = buffer_statistic(kernel.files, "", {"entries:"});
  return held == 0 ? "" : "it holds " + count_of(held, "event");
}

std::string results_held_by_profiler(const Kernel& kernel) {
  for (const std::string& path : kernel.files.matching("trace_stat/function*")) {
    if (kernel.files.entries(path).size() > 2) return "trace_stat holds someone's results";
  }
  return {};
}

}  // namespace

std::string zond_claiming(const Kernel& kernel, std::string_view claim) {
  for (const wire::OtherCapture& other : kernel.other_captures) {
    if (other.is_running && includes(other.claims, claim))
      return "another zond (" + describe(other) + ") is using " + std::string(claim);
  }
  return {};
}

std::string why_top_level_is_busy(const Kernel& kernel) {
  return first_reason({zond_claiming(kernel, kTopLevelClaim), zond_claiming(kernel, kProfilerClaim),
                       unless_set_to(kernel, "current_tracer", "nop"),
                       first_list_in_use(kernel, {"set_event", "set_ftrace_filter", "set_ftrace_notrace",
                                                  "set_ftrace_pid", "set_ftrace_notrace_pid"}),
                       events_held_by_top_level(kernel), unless_set_to(kernel, "function_profile_enabled", "0"),
                       kernel.files.text("buffer_size_kb") == "X" ? "its CPUs' buffers were sized one by one" : ""});
}

// The profiler shares the top level's function filter, but not its buffer or its events.
std::string why_profiler_is_busy(const Kernel& kernel) {
  return first_reason({zond_claiming(kernel, kProfilerClaim), zond_claiming(kernel, kTopLevelClaim),
                       unless_set_to(kernel, "function_profile_enabled", "0"), results_held_by_profiler(kernel),
                       unless_set_to(kernel, "current_tracer", "nop"),
                       first_list_in_use(kernel, {"set_ftrace_filter", "set_ftrace_notrace"}),
                       unless_set_to(kernel, "tracing_thresh", "0"), unless_set_to(kernel, "options/sleep-time", "1")});
}

std::string why_graph_is_thinned(const Kernel& kernel) {
  return first_reason({zond_claiming(kernel, kGraphRootsClaim),
                       first_list_in_use(kernel, {"set_graph_function", "set_graph_notrace"}),
                       unless_set_to(kernel, "max_graph_depth", "0"), unless_set_to(kernel, "tracing_thresh", "0"),
                       unless_set_to(kernel, "options/funcgraph-irqs", "1")});
}

std::string other_graph_user(const Kernel& kernel, bool counting_top_level) {
  if (counting_top_level && kernel.files.text("current_tracer") == "function_graph") return kTopLevelClaim;
  for (const std::string& path : kernel.files.matching("instances/*/current_tracer")) {
    if (kernel.files.text(path) != "function_graph") continue;
    for (const wire::OtherCapture& other : kernel.other_captures) {
      if (contains(path, other.session)) return "another zond (" + describe(other) + ")";
    }
    return path.substr(0, path.rfind('/'));
  }
  return {};
}

std::string why_function_tracer_is_altered(const Kernel& kernel) {
  return first_reason(
      {unless_set_to(kernel, "options/func-no-repeats", "0"), unless_set_to(kernel, "options/func_stack_trace", "0")});
}

}  // namespace zond
