#include "engine/bpf/diagnosis.h"
#include "engine/survey.h"
#include "engine/tools.h"
#include "engine/tracefs/sharing.h"
#include "engine/tracefs/state.h"

namespace zond {
namespace {

Check unless(std::string name, const std::string& problem, std::string otherwise, std::string hint) {
  if (problem.empty()) return {std::move(name), true, std::move(otherwise)};
  return {std::move(name), false, problem, std::move(hint)};
}

void add_features(const Kernel& kernel, std::vector<Check>& checks) {
  const Files& files = kernel.files;
  const bool has_graph = has_tracer(kernel, "function_graph");
  checks.insert(
      checks.end(),
      {built_in("function tracer", has_tracer(kernel, "function") && !kernel.functions.empty(),
                count_of(kernel.functions.size(), "function") + " can be traced",
                "CONFIG_FUNCTION_TRACER and CONFIG_DYNAMIC_FTRACE", "trace uses kprobes"),
       built_in("function_graph", has_graph, "for count and graph", "CONFIG_FUNCTION_GRAPH_TRACER",
                "count uses probe pairs"),
       built_in("function_graph in instances", has_graph && has_graph_in_instances(kernel),
                "count and graph leave the top-level buffer alone", "Linux 6.11 or later",
                "count and graph borrow the top-level buffer while it is free"),
       built_in("return values in graphs", contains(files.text("events/ftrace/funcgraph_exit/format"), " retval;"),
                "graph shows them", "CONFIG_FUNCTION_GRAPH_RETVAL"),
       built_in("function profiler", has_profiler(kernel), "for count --engine profiler", "CONFIG_FUNCTION_PROFILER",
                "count works without it"),
       built_in("kprobes", has_kprobes(kernel), "for values, returns and stacks", "CONFIG_KPROBE_EVENTS"),
       built_in("uprobes", files.has("uprobe_events"), "for user programs", "CONFIG_UPROBE_EVENTS"),
       built_in("system call events", files.has("events/syscalls"), "a tracepoint for each call",
                "CONFIG_FTRACE_SYSCALLS"),
       built_in("hist triggers", files.has("events/task/task_rename/hist"), "histograms in the kernel",
                "CONFIG_HIST_TRIGGERS"),
       built_in("BTF", files.has("/sys/kernel/btf/vmlinux"), "the kernel describes its own types",
                "CONFIG_DEBUG_INFO_BTF")});
}

void add_switches(const Kernel& kernel, std::vector<Check>& checks) {
  const Files& files = kernel.files;
  checks.push_back(unless("ftrace_enabled",
                          files.text(kFtraceEnabled) == "0"
                              ? "kernel.ftrace_enabled is 0, so probes of kernel functions record nothing"
                              : "",
                          "function tracing is allowed", "sysctl kernel.ftrace_enabled=1"));
  if (kernel.symbols.all().empty()) {
    checks.push_back(built_in("symbols", false, "", "CONFIG_KALLSYMS"));
  } else {
    checks.push_back(unless("symbols",
                            kernel.symbols.has_addresses() ? "" : "kernel.kptr_restrict hides their addresses",
                            count_of(kernel.symbols.all().size(), "symbol") + " with addresses",
                            "sysctl kernel.kptr_restrict=1 shows them to root alone"));
  }
}

bool belongs_to_a_zond(const Kernel& kernel, std::string_view text) {
  return std::ranges::any_of(kernel.other_captures,
                             [&](const wire::OtherCapture& other) { return contains(text, other.session); });
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr size_t kMostNamed = 5;
  if (names.size() <= kMostNamed) return join(names, ", ");
  return join(std::vector(names.begin(), names.begin() + kMostNamed), ", ") + " and " +
         std::to_string(names.size() - kMostNamed) + " more";
}

void add_other_users(const Kernel& kernel, std::vector<Check>& checks) {
  checks.push_back(unless("top-level buffer", why_top_level_is_busy(kernel), "nobody is using it",
                          has_graph_in_instances(kernel) ? "zond does not need it on this kernel"
                                                         : "count will use probe pairs, and graph needs --take-over"));
  checks.push_back(unless("graph settings", why_graph_is_thinned(kernel), "nobody is narrowing function_graph",
                          "count will use probe pairs, and graph will refuse"));

  std::vector<std::string> instances;
  for (const std::string& path : kernel.files.matching("instances/*/current_tracer")) {
    if (belongs_to_a_zond(kernel, path)) continue;
    instances.push_back(std::string(split(path, '/')[1]) + " (tracer " + std::string(kernel.files.text(path)) + ")");
  }
  std::vector<std::string> probes;
  for (const std::string_view line : kernel.files.entries("dynamic_events")) {
    if (!belongs_to_a_zond(kernel, line)) probes.emplace_back(line.substr(0, line.find(' ')));
  }
  std::vector<std::string> running;
  std::vector<std::string> dead;
  for (const wire::OtherCapture& other : kernel.other_captures)
    (other.is_running ? running : dead).push_back(describe(other));

  checks.insert(checks.end(),
                {{"other instances", true, instances.empty() ? "none" : some_of(instances)},
                 {"other probes", true, probes.empty() ? "none" : some_of(probes)},
                 {"other zonds", true, running.empty() ? "none" : some_of(running)},
                 unless("leftovers", some_of(dead), "none", "`zond clean` removes them, as does the next capture")});
}

}  // namespace

std::vector<Check> diagnose(Agent& agent, std::shared_ptr<FileSource> files) {
  Kernel kernel;
  attach_sources(std::move(files), agent, kernel, {}, {});
  survey_symbols(agent, kernel);
  survey_state(agent, kernel, false);
  kernel.files.add(agent.call<wire::Answers>(wire::Query{{{"dynamic_events"},
                                                          {"events/ftrace/funcgraph_exit/format"},
                                                          {"events/syscalls", wire::FileQuery::Kind::exists}}}));
  const std::string& mount = agent.welcome().tracefs;
  std::vector<Check> checks = {
      {"tracefs", true, mount.empty() ? "not mounted, so zond mounts it for itself" : "at " + mount}};
  add_features(kernel, checks);
  bpf::add_checks(agent, kernel, checks);
  add_switches(kernel, checks);
  add_other_users(kernel, checks);
  return checks;
}

}  // namespace zond
