#include "plan/engine.h"

#include "base/error.h"
#include "plan/sharing.h"

namespace zond {
namespace {

using Engine = Request::Engine;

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
  if (!kernel.has_tracer(tracer)) return {"this kernel has no " + tracer + " tracer", "it needs " + option};
  if (!kernel.files.has("available_filter_functions")) {
    return {"this kernel cannot limit its tracers to chosen functions", "it needs CONFIG_DYNAMIC_FTRACE"};
  }
  return missing_addresses(kernel);
}

Obstacle obstacle_to_graph(const Request& request, const Kernel& kernel, const Setbacks& setbacks) {
  if (auto obstacle = missing_tracer(kernel, "function_graph", "CONFIG_FUNCTION_GRAPH_TRACER")) return obstacle;
  if (!setbacks.graph_refused.empty()) return {setbacks.graph_refused, "`zond doctor` shows who else is tracing"};
  if (auto user = zond_claiming(kernel, kGraphRootsClaim); !user.empty()) {
    return {user + ", which all graphs share", kWaitForZond};
  }
  if (!kernel.has_graph_in_instances()) {
    const std::string busy = "this kernel runs function_graph only in the top-level buffer, which is in use: ";
    if (auto user = zond_claiming(kernel, kTopLevelClaim); !user.empty()) return {busy + user, kWaitForZond};
    if (auto reason = why_top_level_is_busy(kernel); !reason.empty() && !request.take_over) {
      return {busy + reason, "--take-over uses it anyway: that erases what it holds, and restores its settings after"};
    }
  }
  if (auto reason = why_graph_is_thinned(kernel); !reason.empty() && !request.take_over) {
    return {"someone's setting would leave calls out of every graph: " + reason,
            "--take-over sets it aside during the capture, and restores it after"};
  }
  return {};
}

EngineChoice graph_tracer(const Kernel& kernel) {
  return {.tracer = Tracer::graph,
          .on_top_level = !kernel.has_graph_in_instances(),
          .clears_graph_settings = !why_graph_is_thinned(kernel).empty()};
}

EngineChoice profiler(const Request& request, const Kernel& kernel) {
  const Scope& scope = request.scope;
  if (scope.narrows_by_id() || !scope.names.empty() || !scope.cgroup.empty()) {
    throw UsageError("the kernel's profiler counts every task, and cannot be narrowed to some",
                     scope.command_only
                         ? "add -a to count everything while the command runs, or leave out --engine profiler"
                         : "leave out --engine profiler");
  }
  if (!request.filter.empty() || request.paused || request.max_rate != 0 || !request.modules.empty())
    throw UsageError("the kernel's profiler takes no --filter, --paused, --max-rate or --module",
                     "leave out --engine profiler");
  if (!kernel.has_profiler()) {
    throw Error("this kernel has no function profiler: it was built without CONFIG_FUNCTION_PROFILER",
                "leave out --engine profiler: the default gives the same counts, and percentiles too");
  }
  if (const std::string reason = why_profiler_is_busy(kernel); !reason.empty()) {
    throw Error("the kernel's profiler, or the top-level function filter that it shares, is in use: " + reason,
                "leave out --engine profiler: the default needs neither");
  }
  return {.tracer = Tracer::profiler};
}

EngineChoice engine_for_count(const Request& request, const Kernel& kernel, const Setbacks& setbacks) {
  if (request.engine == Engine::profiler) return profiler(request, kernel);
  if (request.engine == Engine::probes) return {};
  Obstacle obstacle = obstacle_to_graph(request, kernel, setbacks);
  if (!obstacle && request.paused && !kernel.has_graph_in_instances())
    obstacle = {"--paused needs all events in one buffer, and this kernel's function_graph has its own",
                "leave out --engine"};
  if (!obstacle) return graph_tracer(kernel);
  if (request.engine == Engine::graph)
    throw Error("cannot count with function_graph: " + obstacle.reason, obstacle.remedy);
  return {.why_probes = "counting with probe pairs, which are slower to attach, because " + obstacle.reason};
}

EngineChoice engine_for_graph(const Request& request, const Kernel& kernel, const Setbacks& setbacks) {
  if (const Obstacle obstacle = obstacle_to_graph(request, kernel, setbacks)) {
    throw Error("cannot graph: " + obstacle.reason, obstacle.remedy);
  }
  EngineChoice choice = graph_tracer(kernel);
  const std::string user = other_graph_user(kernel, !choice.on_top_level);
  choice.sets_roots = user.empty();
  if (!choice.sets_roots) {
    choice.why_pruned = user + " is running function_graph too, and roots would thin it out: recording every call " +
                        "and pruning here, which costs more";
  }
  return choice;
}

EngineChoice engine_for_trace(const Request& request, const Kernel& kernel) {
  // The function tracer has no returns, and its option for stacks would switch them on for everyone.
  if (request.histogram || request.returns || request.stack || request.user_stack) return {};
  std::string reason = missing_tracer(kernel, "function", "CONFIG_FUNCTION_TRACER").reason;
  if (reason.empty()) reason = why_function_tracer_is_altered(kernel);
  if (reason.empty()) return {.tracer = Tracer::function};
  return {.why_probes = "tracing with kprobes, which are slower to attach, because " + reason};
}

}  // namespace

EngineChoice choose_engine(const Request& request, const Kernel& kernel, const Setbacks& setbacks) {
  switch (request.question) {
    case Request::Question::count: return engine_for_count(request, kernel, setbacks);
    case Request::Question::graph: return engine_for_graph(request, kernel, setbacks);
    case Request::Question::trace: break;
  }
  return engine_for_trace(request, kernel);
}

}  // namespace zond
