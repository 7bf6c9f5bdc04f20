#include "plan/kernel.h"

#include "base/strings.h"
#include "base/units.h"

namespace zond {

std::vector<wire::FileQuery> Kernel::state_queries() {
  std::vector<wire::FileQuery> queries;
  for (const std::string_view path : split_words(
           "available_tracers current_tracer tracing_on trace_clock trace_options buffer_size_kb tracing_cpumask "
           "per_cpu/*/stats set_event set_event_pid set_ftrace_filter set_ftrace_notrace set_ftrace_pid "
           "set_ftrace_notrace_pid set_graph_function set_graph_notrace max_graph_depth tracing_thresh "
           "options/funcgraph-irqs options/sleep-time options/func-no-repeats options/func_stack_trace "
           "function_profile_enabled trace_stat/function* instances/*/current_tracer instances/*/available_tracers "
           "stack_max_size stack_trace_filter /proc/sys/kernel/stack_tracer_enabled "
           "/proc/sys/kernel/ftrace_enabled /proc/sys/kernel/kptr_restrict /proc/meminfo "
           "/sys/devices/system/cpu/online /sys/kernel/debug/kprobes/enabled /sys/kernel/security/lockdown")) {
    queries.push_back({std::string(path)});
  }
  for (const char* path : {"kprobe_events", "uprobe_events", "dynamic_events", "synthetic_events",
                           "available_filter_functions", "events/task/task_rename", "events/task/task_rename/hist",
                           "options/funcgraph-retval", "syscall_user_buf_size", "/sys/kernel/btf/vmlinux"}) {
    queries.push_back({path, wire::FileQuery::Kind::exists});
  }
  return queries;
}

void Kernel::load_symbols(Files& answers) {
  symbols = KernelSymbols(answers.take(kKallsymsPath));
  load_functions(answers.take(kFunctionListPath));
}

void Kernel::load_functions(std::string list) {
  function_list = std::make_shared<const std::string>(std::move(list));
  functions.clear();
  functions.reserve(function_list->size() / 16);
  std::string_view rest = *function_list;
  for (uint32_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_until(rest, '\n');
    // A weak function that was overridden keeps its line, and so its number.
    if (line.empty() || line.starts_with("__ftrace_invalid_address__")) continue;
    TraceableFunction function{.name = line, .line = line, .number = number};
    if (const size_t open = line.back() == ']' ? line.find(" [") : line.npos; open != line.npos) {
      function.name = line.substr(0, open);
      function.module = line.substr(open + 2, line.size() - open - 3);
    }
    functions.push_back(function);
  }
}

bool Kernel::has_tracer(std::string_view name) const {
  return includes(split_words(files.text("available_tracers")), name);
}

// Only an instance's own list of tracers tells for sure. Without one, the function that came with the feature does.
bool Kernel::has_graph_in_instances() const {
  const std::vector<std::string> lists = files.matching("instances/*/available_tracers");
  if (!lists.empty()) return includes(split_words(files.text(lists.front())), "function_graph");
  return symbols.find_by_name("allocate_fgraph_ops") != nullptr;
}

bool Kernel::option_is_on(std::string_view name) const { return includes(files.entries("trace_options"), name); }

// "[local] global counter"
std::string_view Kernel::top_level_clock() const {
  std::string_view clocks = files.text("trace_clock");
  take_until(clocks, '[');
  return take_until(clocks, ']');
}

bool Kernel::top_level_counts_nanoseconds() const {
  return includes(split_words("local global mono mono_raw boot tai perf"), top_level_clock());
}

std::vector<uint32_t> Kernel::possible_cpus() const {
  std::vector<uint32_t> cpus;
  for (std::string_view path : files.matching("per_cpu/cpu*/stats")) {
    take_prefix(path, "per_cpu/cpu");
    const auto cpu = parse_number<uint32_t>(take_until(path, '/'));
    if (cpu && *cpu < kMaxCpus) cpus.push_back(*cpu);
  }
  std::sort(cpus.begin(), cpus.end());
  return cpus;
}

std::vector<uint32_t> Kernel::online_cpus() const {
  return parse_cpu_list(files.text("/sys/devices/system/cpu/online")).value_or(possible_cpus());
}

uint64_t Kernel::available_memory() const {
  std::string_view amount = value_after(files.text("/proc/meminfo"), "MemAvailable:");
  return parse_number<uint32_t>(take_until(amount, ' ')).value_or(UINT32_MAX) * kKibibyte;
}

}  // namespace zond
