#include "engine/tracefs/tracer_choice.h"

#include "engine/tracefs/sharing.h"
#include "engine/tracefs/state.h"

namespace zond {
namespace {

using Method = CountQuestion::Method;

struct Obstacle {
  std::string reason;
  std::string remedy;

  explicit operator bool() const { return !reason.empty(); }
};

constexpr const char* kWaitForZond = "wait until it ends";

Obstacle missing_addresses(const Kernel& kernel) {
  if (kernel.symbols.has_addresses()) return {};
  return {"the kernel hides its addresses (kernel.kptr_restrict is " +
              std::string(kernel.files.text("/proc/sys/kernel/kptr_restrict")) + "), so calls would have no names",
          "zond changes no sysctl; `sysctl kernel.kptr_restrict=1` shows addresses to root alone"};
}

Obstacle missing_tracer(const Kernel& kernel, const std::string& tracer, const std::string& option) {
  if (!has_tracer(kernel, tracer)) return {"this kernel has no " + tracer + " tracer", "it needs " + option};
  if (!kernel.files.has("available_filter_functions"))
    return {"this kernel cannot limit its tracers to chosen functions", "it needs CONFIG_DYNAMIC_FTRACE"};
  return missing_addresses(kernel);
}

Obstacle obstacle_to_graph(const Question& question, const Kernel& kernel, const Setbacks& setbacks) {
  if (auto obstacle = missing_tracer(kernel, "function_graph", "CONFIG_FUNCTION_GRAPH_TRACER")) return obstacle;
  if (!setbacks.graph_refused.empty()) return {setbacks.graph_refused, "`zond doctor` shows who else is tracing"};
  if (auto user = zond_claiming(kernel, kGraphRootsClaim); !user.empty())
    return {user + ", which all graphs share", kWaitForZond};
  if (!has_graph_in_instances(kernel)) {
    const std::string busy = "this kernel runs function_graph only in the top-level buffer, which is in use: ";
    if (auto user = zond_claiming(kernel, kTopLevelClaim); !user.empty()) return {busy + user, kWaitForZond};
    if (auto reason = why_top_level_is_busy(kernel); !reason.empty() && !question.consent.take_over)
      return {busy + reason, "--take-over uses it anyway: that erases what it holds, and restores its settings after"};
  }
  if (auto reason = why_graph_is_thinned(kernel); !reason.empty() && !question.consent.take_over) {
    return {"someone's setting would leave calls out of every graph: " + reason,
            "--take-over sets it aside during the capture, and restores it after"};
  }
  return {};
}

TracerChoice graph_tracer(const Kernel& kernel) {
  return {.tracer = Tracer::graph,
          .on_top_level = !has_graph_in_instances(kernel),
          .clears_graph_settings = !why_graph_is_thinned(kernel).empty()};
}

TracerChoice profiler(const Question& question, const Kernel& kernel) {
  const Scope& scope = question.scope;
  if (scope.narrows_tasks()) {
    throw UsageError("the kernel's profiler counts every task, and cannot be narrowed to some",
                     scope.command_only
                         ? "add -a to count everything while the command runs, or leave out --engine profiler"
                         : "leave out --engine profiler");
  }
  if (!question.filter.empty() || question.starts_paused || question.limits.max_rate != 0 || !question.modules.empty())
    throw UsageError("the kernel's profiler takes no --filter, --paused, --max-rate or --module",
                     "leave out --engine profiler");
  if (!has_profiler(kernel)) {
    throw Error("this kernel has no function profiler: it was built without CONFIG_FUNCTION_PROFILER",
                "leave out --engine profiler: the default gives the same counts, and percentiles too");
  }
  if (const std::string reason = why_profiler_is_busy(kernel); !reason.empty()) {
    throw Error("the kernel's profiler, or the top-level function filter that it shares, is in use: " + reason,
                "leave out --engine profiler: the default needs neither");
  }
  return {.tracer = Tracer::profiler};
}

TracerChoice tracer_for_count(const Question& question, const Kernel& kernel, const Setbacks& setbacks) {
  const Method method = question.as<CountQuestion>() ? question.as<CountQuestion>()->method : Method::automatic;
  if (method == Method::profiler) return profiler(question, kernel);
  if (method == Method::probes) return {};
  Obstacle obstacle = obstacle_to_graph(question, kernel, setbacks);
  if (!obstacle && question.starts_paused && !has_graph_in_instances(kernel))
    obstacle = {"--paused needs all events in one buffer, and this kernel's function_graph has its own",
                "leave out --engine"};
  if (!obstacle) return graph_tracer(kernel);
  if (method == Method::graph) throw Error("cannot count with function_graph: " + obstacle.reason, obstacle.remedy);
  return {.why_probes = "counting with probe pairs, which are slower to attach, because " + obstacle.reason};
}

TracerChoice tracer_for_graph(const Question& question, const Kernel& kernel, const Setbacks& setbacks) {
  if (const Obstacle obstacle = obstacle_to_graph(question, kernel, setbacks))
    throw Error("cannot graph: " + obstacle.reason, obstacle.remedy);
  TracerChoice choice = graph_tracer(kernel);
  const std::string user = other_graph_user(kernel, !choice.on_top_level);
  choice.sets_roots = user.empty();
  if (!choice.sets_roots) {
    choice.why_pruned = user + " is running function_graph too, and roots would thin it out: recording every call " +
                        "and pruning here, which costs more";
  }
  return choice;
}

TracerChoice tracer_for_trace(const Question& question, const Kernel& kernel) {
  // The function tracer has no returns, and its option for stacks would switch them on for everyone.
  if (question.needs().histogram || question.needs().returns || question.stacks.kernel || question.stacks.user)
    return {};
  std::string reason = missing_tracer(kernel, "function", "CONFIG_FUNCTION_TRACER").reason;
  if (reason.empty()) reason = why_function_tracer_is_altered(kernel);
  if (reason.empty()) return {.tracer = Tracer::function};
  return {.why_probes = "tracing with kprobes, which are slower to attach, because " + reason};
}

}  // namespace

TracerChoice choose_tracer(const Question& question, const Kernel& kernel, const Setbacks& setbacks) {
  switch (question.needs().of) {
    case Needs::Of::durations: return tracer_for_count(question, kernel, setbacks);
    case Needs::Of::callees: return tracer_for_graph(question, kernel, setbacks);
    case Needs::Of::values: break;
  }
  return tracer_for_trace(question, kernel);
}

}  // namespace zond
