#include <fmt/format.h>

#include "engine/engine.h"
#include "engine/survey.h"
#include "engine/tracefs/state.h"
#include "target/remote/remote_reader.h"

namespace zond {
namespace {

std::vector<wire::FileQuery> state_queries() {
  std::vector<wire::FileQuery> queries;
  for (const std::string_view path : split_words(
           "README available_tracers current_tracer tracing_on trace_clock trace_options buffer_size_kb "
           "tracing_cpumask "
           "per_cpu/*/stats set_event set_event_pid set_ftrace_filter set_ftrace_notrace set_ftrace_pid "
           "set_ftrace_notrace_pid set_graph_function set_graph_notrace max_graph_depth tracing_thresh "
           "options/funcgraph-irqs options/funcgraph-args options/sleep-time options/func-no-repeats "
           "options/func_stack_trace "
           "function_profile_enabled trace_stat/function* instances/*/current_tracer instances/*/available_tracers "
           "stack_max_size stack_trace_filter /proc/sys/kernel/stack_tracer_enabled "
           "/proc/sys/kernel/ftrace_enabled /proc/sys/kernel/kptr_restrict /proc/meminfo "
           "/sys/devices/system/cpu/online /sys/kernel/debug/kprobes/enabled /sys/kernel/security/lockdown")) {
    queries.push_back({std::string(path)});
  }
  for (const char* path : {kPresentCpusPath, kVersionPath, kCommandLinePath, kPreemptionPath})
    queries.push_back({path});
  for (const char* path : {"kprobe_events", "uprobe_events", "dynamic_events", "synthetic_events",
                           "available_filter_functions", "events/task/task_rename", "events/task/task_rename/hist",
                           "options/funcgraph-retval", "syscall_user_buf_size", "/sys/kernel/btf/vmlinux"}) {
    queries.push_back({path, wire::FileQuery::Kind::exists});
  }
  return queries;
}

std::vector<uint32_t> cpus_with_buffers(const Files& files) {
  std::vector<uint32_t> cpus;
  for (std::string_view path : files.matching("per_cpu/cpu*/stats")) {
    take_prefix(path, "per_cpu/cpu");
    const auto cpu = parse_number<uint32_t>(take_until(path, '/'));
    if (cpu && *cpu < kMaxCpus) cpus.push_back(*cpu);
  }
  std::sort(cpus.begin(), cpus.end());
  return cpus;
}

class EventFolders final : public TracepointCatalog {
 public:
  explicit EventFolders(Agent& agent) : agent_(agent) {}

  std::vector<std::string> names(const std::string& system, std::string_view prefix) override {
    const wire::FileQuery query{fmt::format("events/{}/{}*", system, prefix), wire::FileQuery::Kind::exists};
    std::vector<std::string> names = agent_.read({query}).matching("*");
    for (std::string& path : names) path.erase(0, path.rfind('/') + 1 + prefix.size());
    return names;
  }

  std::vector<std::optional<std::vector<Field>>> fields(const std::string& system,
                                                        const std::vector<std::string>& names) override {
    auto queries = each_of(names, [&](auto& name) { return wire::FileQuery{format_path(system + "/" + name)}; });
    const Files formats = agent_.read(queries);
    std::vector<std::optional<std::vector<Field>>> all(names.size());
    for (size_t i = 0; i < all.size(); ++i) {
      if (formats.has(queries[i].path)) all[i] = parse_fields(formats.content(queries[i].path), {});
    }
    return all;
  }

 private:
  Agent& agent_;
};

}  // namespace

void require_tracing(const Agent& agent, const std::string& command_line) {
  const wire::Welcome& welcome = agent.welcome();
  if (welcome.uid != 0) throw Error("the kernel's tracing is for root only", "run it as:  sudo " + command_line);
  if (welcome.tracefs_error == ENODEV)
    throw Error("this kernel has no tracing support: it has no tracefs", "it needs CONFIG_FTRACE and CONFIG_TRACING");
  if (welcome.tracefs_error != 0) {
    throw SystemError("tracefs is not mounted, and cannot be", welcome.tracefs_error,
                      "a container needs --privileged, or the host's /sys/kernel/tracing mounted into it");
  }
}

void attach_sources(std::shared_ptr<FileSource> files, Agent& agent, Kernel& kernel, std::vector<Tid> processes,
                    std::vector<std::string> kernel_debug_files) {
  if (const auto& remote = agent.remote_reader()) remote->cache_where(lasts_for_a_boot);
  kernel.sources = std::make_shared<Sources>(Sources::Settings{.machine = agent.welcome().machine,
                                                               .release = agent.welcome().release,
                                                               .files = std::move(files),
                                                               .tracepoints = std::make_shared<EventFolders>(agent),
                                                               .processes = std::move(processes),
                                                               .kernel_debug_files = std::move(kernel_debug_files)});
}

wire::Locked survey_state(Agent& agent, Kernel& kernel, bool sweep) {
  const Agent::Ticket lock = agent.post(wire::Lock{sweep});
  kernel.machine = agent.welcome().machine;
  kernel.release = agent.welcome().release;
  kernel.files = agent.read(state_queries());
  auto locked = agent.reply_to<wire::Locked>(lock);
  kernel.other_captures = locked.others;
  if (const int error = kernel.files.error("available_tracers")) {
    throw SystemError("cannot read tracefs, even as root", error,
                      error == EPERM || error == ENOENT
                          ? kLockdownHint
                          : "a security module, or a kernel without CONFIG_TRACING, can cause this");
  }
  kernel.possible_cpus = cpus_with_buffers(kernel.files);
  kernel.online_cpus = parse_cpu_list(kernel.files.text(kOnlineCpusPath)).value_or(kernel.possible_cpus);
  std::string_view available = value_after(kernel.files.text("/proc/meminfo"), "MemAvailable:");
  kernel.available_memory = parse_number<uint32_t>(take_until(available, ' ')).value_or(UINT32_MAX) * kKibibyte;
  return locked;
}

std::string name_of_traced_task(Agent& agent, Tid tid) {
  return std::string(value_after(agent.read({{"saved_cmdlines"}}).text("saved_cmdlines"), std::to_string(tid) + " "));
}

bool lasts_for_a_boot(const wire::FileQuery& query, const std::vector<std::string>& dynamic_groups) {
  if (query.kind != wire::FileQuery::Kind::read) return false;
  std::string_view path = query.path;
  if (path == kKallsymsPath || path == kFunctionListPath || path.starts_with("/sys/kernel/btf/")) return true;
  if (!take_prefix(path, "events/") || !path.ends_with("/format")) return false;
  const std::string_view group = take_until(path, '/');
  return !contains(group, "*") && !group.starts_with("zond_") && !includes(dynamic_groups, group);
}

}  // namespace zond
