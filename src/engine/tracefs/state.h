#pragma once

#include "base/strings.h"
#include "target/kernel.h"

namespace zond {

// What Kernel::files say of tracefs.

constexpr const char* kFunctionListPath = "available_filter_functions";
constexpr const char* kFtraceEnabled = "/proc/sys/kernel/ftrace_enabled";
constexpr const char* kKprobesEnabled = "/sys/kernel/debug/kprobes/enabled";

inline std::string format_path(std::string_view event) { return "events/" + std::string(event) + "/format"; }

inline bool has_tracer(const Kernel& kernel, std::string_view name) {
  return includes(split_words(kernel.files.text("available_tracers")), name);
}
inline bool has_kprobes(const Kernel& kernel) { return kernel.files.has("kprobe_events"); }

// Only its description of the probes' syntax tells of these two.
inline bool has_event_probes(const Kernel& kernel) { return contains(kernel.files.text("README"), "<attached-event>"); }
inline bool returns_have_arguments(const Kernel& kernel) {
  return contains(kernel.files.text("README"), "return probes support: $retval, $arg<N>");
}
inline bool has_profiler(const Kernel& kernel) { return kernel.files.has("function_profile_enabled"); }
inline bool graph_has_results(const Kernel& kernel) { return kernel.files.has("options/funcgraph-retval"); }

// Only an instance's own list of tracers tells for sure. Without one, the function that came with the feature does.
inline bool has_graph_in_instances(const Kernel& kernel) {
  const std::vector<std::string> lists = kernel.files.matching("instances/*/available_tracers");
  if (!lists.empty()) return includes(split_words(kernel.files.text(lists.front())), "function_graph");
  return kernel.symbols.find_by_name("allocate_fgraph_ops") != nullptr;
}

// The top level's, which a new instance inherits.
inline bool option_is_on(const Kernel& kernel, std::string_view name) {
  return includes(kernel.files.entries("trace_options"), name);
}

// "[local] global counter"
inline std::string_view top_level_clock(const Kernel& kernel) {
  std::string_view clocks = kernel.files.text("trace_clock");
  take_until(clocks, '[');
  return take_until(clocks, ']');
}

inline bool top_level_counts_nanoseconds(const Kernel& kernel) {
  return includes(split_words("local global mono mono_raw boot tai perf"), top_level_clock(kernel));
}

// The sum of those lines over the `stats` of a buffer's CPUs.
inline uint64_t buffer_statistic(const Files& files, const std::string& directory,
                                 std::initializer_list<const char*> keys) {
  uint64_t sum = 0;
  for (const std::string& path : files.matching(directory + "per_cpu/*/stats")) {
    for (const char* key : keys) sum += parse_number(value_after(files.text(path), key)).value_or(0);
  }
  return sum;
}

// A function that nothing calls, to keep a function filter from being empty, which would mean every function.
inline const TraceableFunction* quiet_function(const Kernel& kernel) {
  const auto found = std::ranges::find(kernel.functions, "kernel_halt", &TraceableFunction::name);
  return found == kernel.functions.end() ? nullptr : &*found;
}

}  // namespace zond
