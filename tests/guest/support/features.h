#pragma once

#include <string_view>
#include <vector>

namespace zond {

// What a kernel may or may not have.
enum class Feature {
  kernel_functions,  // the function and function_graph tracers
  ftrace_switch,     // the sysctl kernel.ftrace_enabled can be 0
  kprobes,
  uprobes,
  watchpoints,
  btf,
  module_btf,
  kprobe_session,
  uprobe_multi,
  hist_triggers,  // and synthetic events
  graph_in_instances,
  graph_return_values,
  syscall_data,  // system call events copy what their arguments point to
  profiler,
  osnoise,  // and timerlat, hwlat and the wakeup tracers
  irqsoff,  // and preemptoff
  preempt_rt,
  lazy_preemption,
  debugfs,
  lockdown,
  compat_programs,  // 32-bit ones
  stock_modules,    // overlay and null_blk are modules
  test_modules,     // those of tests/programs/module could be built for it
};

std::vector<Feature> all_features();
std::string_view name_of(Feature feature);

// Looks at the running kernel, with none of zond's code. tracefs must be mounted.
bool kernel_has(Feature feature);

}  // namespace zond
