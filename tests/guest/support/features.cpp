#include "guest/support/features.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.h"
#include "base/strings.h"
#include "guest/support/guest_test.h"

namespace zond {
namespace {

bool file_has_word(const std::string& path, std::string_view word) {
  std::string text;
  return try_read_file(path, text) == 0 && includes(split_words(text), word);
}

bool tracefs_has(const std::string& path) { return file_exists(kTracefs + path); }

bool has_tracer(std::string_view name) { return file_has_word(kTracefs + std::string("available_tracers"), name); }

bool has_graph_in_instances() {
  const std::string instance = kTracefs + std::string("instances/features");
  // Before an instance is first made, or some kernels leave the top-level buffer tiny for its next user.
  tracefs_write("events/task/task_rename/enable", "0");
  ::mkdir(instance.c_str(), 0700);
  const bool has = file_has_word(instance + "/available_tracers", "function_graph");
  ::rmdir(instance.c_str());
  return has;
}

bool has_ftrace_switch() {
  return run_program({"sh", "-ec", "cd /proc/sys/kernel; echo 0 >ftrace_enabled; echo 1 >ftrace_enabled"}).status == 0;
}

struct Detector {
  Feature feature;
  std::string_view name;
  bool (*look)();
};

constexpr Detector kDetectors[] = {
    {Feature::kernel_functions, "kernel_functions", [] { return has_tracer("function_graph"); }},
    {Feature::ftrace_switch, "ftrace_switch", has_ftrace_switch},
    {Feature::kprobes, "kprobes", [] { return tracefs_has("kprobe_events"); }},
    {Feature::uprobes, "uprobes", [] { return tracefs_has("uprobe_events"); }},
    {Feature::watchpoints, "watchpoints", [] { return file_exists("/sys/bus/event_source/devices/breakpoint"); }},
    {Feature::btf, "btf", [] { return file_exists("/sys/kernel/btf/vmlinux"); }},
    {Feature::module_btf, "module_btf", [] { return file_exists("/sys/kernel/btf/overlay"); }},
    {Feature::kprobe_session, "kprobe_session",
     [] { return kernel_has_symbol("bpf_session_cookie") && kernel_has_symbol("register_fprobe_ips"); }},
    {Feature::uprobe_multi, "uprobe_multi", [] { return kernel_has_symbol("bpf_uprobe_multi_link_release"); }},
    {Feature::hist_triggers, "hist_triggers",
     [] { return tracefs_has("events/task/task_rename/hist") && tracefs_has("synthetic_events"); }},
    {Feature::graph_in_instances, "graph_in_instances", has_graph_in_instances},
    {Feature::graph_return_values, "graph_return_values", [] { return tracefs_has("options/funcgraph-retval"); }},
    {Feature::syscall_data, "syscall_data",
     [] { return contains(tracefs_read("events/syscalls/sys_enter_write/format"), "__data_loc"); }},
    {Feature::profiler, "profiler", [] { return tracefs_has("function_profile_enabled"); }},
    {Feature::osnoise, "osnoise",
     [] { return has_tracer("osnoise") && has_tracer("timerlat") && has_tracer("hwlat") && has_tracer("wakeup_rt"); }},
    {Feature::irqsoff, "irqsoff", [] { return has_tracer("preemptirqsoff"); }},
    {Feature::preempt_rt, "preempt_rt", [] { return file_has_word("/proc/version", "PREEMPT_RT"); }},
    {Feature::lazy_preemption, "lazy_preemption",
     [] { return contains(run_program({"dmesg"}).out, "Dynamic Preempt: lazy"); }},
    {Feature::debugfs, "debugfs", [] { return file_has_word("/proc/filesystems", "debugfs"); }},
    {Feature::lockdown, "lockdown", [] { return file_exists("/sys/kernel/security"); }},
    {Feature::compat_programs, "compat_programs", [] { return file_exists("/proc/sys/abi/vsyscall32"); }},
    {Feature::stock_modules, "stock_modules", [] { return file_has_word("/proc/modules", "overlay"); }},
    {Feature::test_modules, "test_modules", [] { return file_exists(test_module("my-driver")); }},
};

const Detector& detector_of(Feature feature) { return *std::ranges::find(kDetectors, feature, &Detector::feature); }

}  // namespace

std::vector<Feature> all_features() {
  std::vector<Feature> features;
  for (const Detector& detector : kDetectors) features.push_back(detector.feature);
  return features;
}

std::string_view name_of(Feature feature) { return detector_of(feature).name; }

bool kernel_has(Feature feature) {
  static std::map<Feature, bool> found;
  if (!found.contains(feature)) found[feature] = detector_of(feature).look();
  return found[feature];
}

}  // namespace zond
