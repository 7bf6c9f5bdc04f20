#include "plan/plan.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "plan/awaited_modules.h"
#include "plan/buffer_steps.h"
#include "plan/event_steps.h"
#include "plan/kernel_probes.h"
#include "plan/named_tracer.h"
#include "plan/per_cpu_values.h"
#include "plan/printk_steps.h"
#include "plan/result_probes.h"
#include "plan/return_stacks.h"
#include "plan/syscall_probes.h"
#include "plan/tracepoints.h"
#include "plan/tracer_steps.h"
#include "plan/trigger_steps.h"
#include "plan/usdt_probes.h"
#include "plan/user_data.h"
#include "plan/user_probes.h"
#include "plan/watchpoints.h"
#include "probe/condition.h"

namespace zond {
namespace {

void check_cpus(const Scope& scope, const Kernel& kernel) {
  const std::vector<uint32_t> online = kernel.online_cpus();
  for (const uint32_t cpu : scope.cpus) {
    if (includes(online, cpu)) continue;
    throw Error("CPU " + std::to_string(cpu) + " is not online",
                "those that are: " + std::string(kernel.files.text("/sys/devices/system/cpu/online")));
  }
}

void select_probe(const Request& request, const Kernel& kernel, const Probe& probe, const ProbeKind& kind,
                  const EngineChoice& engine, Selection& selection) {
  using Is = ProbeKind::Is;
  if (select_tracepoints(request, kernel, probe, engine, selection)) return;
  if (kind.is == Is::kernel_function || kind.is == Is::tracepoint) fail_if_meant_as_tracepoint(kernel, probe.where);
  if (kind.is == Is::kernel_function || kind.is == Is::tracepoint)
    return select_kernel_functions(request, kernel, probe, engine, selection);
  if (request.question == Request::Question::graph || engine.tracer == Tracer::profiler) {
    throw UsageError(std::string(engine.tracer == Tracer::profiler ? "the profiler" : "graph") +
                         " takes the names of kernel functions, and '" + probe.typed + "' is not one",
                     "`zond trace` and `zond count` take any probe");
  }
  if (kernel.sources == nullptr) throw Error("'" + probe.typed + "' needs the target's files");
  if (kind.is == Is::kernel_line) select_kernel_line(request, kernel, probe, kind, selection);
  if (kind.is == Is::syscall) select_syscalls(request, kernel, probe, kind.name, selection);
  if (kind.is == Is::usdt) select_usdt(request, kernel, probe, kind, selection);
  if (kind.is == Is::user) select_user_code(request, kernel, probe, kind, selection);
}

Selection select(const Request& request, const Kernel& kernel, const Session& session, const EngineChoice& engine,
                 Selection selection = {}) {
  selection.awaited_modules = awaited_modules(request, kernel);
  select_named_events(request, kernel, selection);
  if (request.follows_errors) select_error_roots(request, kernel, engine, selection);
  // System calls go last: they can do without a tracepoint that another probe has taken.
  for (const bool wants_syscalls : {false, true}) {
    for (const Probe& probe : request.probes) {
      if (probe.where.starts_with("syscall:") != wants_syscalls || request.follows_errors) continue;
      refuse_per_cpu_values(kernel, probe);
      if (const auto watch = Watchpoint::of(probe)) {
        select_watchpoint(request, kernel, session, probe, *watch, selection);
      } else {
        select_probe(request, kernel, probe, ProbeKind::of(probe, kernel.sources.get()), engine, selection);
      }
    }
  }

  if (!request.filter.empty() && !selection.filter_applies) {
    throw UsageError(
        "no probe has the fields that --filter names: " + join(Condition::parse(request.filter).fields(), ", "),
        "give a probe a value by that name, as in 'vfs_read count=$arg3 $retval'");
  }
  if (request.off_cpu) {
    selection.static_events.push_back(
        {{.system = "sched", .event = "sched_switch", .role = ProbeEvent::Role::context}});
  }
  for (DynamicProbe& probe : selection.dynamic_probes) probe.event.system = session.name;
  auto& functions = selection.functions;
  std::sort(functions.begin(), functions.end());
  functions.erase(std::unique(functions.begin(), functions.end()), functions.end());
  return selection;
}

// A trigger hangs on an event, so none of these goes to the function tracers.
std::vector<RingTrigger> select_triggers(const Planning& planning) {
  const Request& request = planning.request;
  if (!request.ring || request.ring->until.empty()) return {};
  Request until{.scope = request.scope, .kernel_debug_files = request.kernel_debug_files, .modules = request.modules};
  for (const Probe& probe : request.ring->until) until.probes.push_back(as_trigger(probe));
  Selection& selection = planning.plan.selection;
  const Selection taken{.held_files = selection.held_files, .event_names = selection.event_names};
  return merge_triggers(select(until, planning.kernel, planning.session, {}, taken), planning.session, selection);
}

// A call may end on another CPU than it began on, so then all CPUs are recorded and the host chooses.
bool follows_calls(const Plan& plan) {
  const std::vector<ProbeEvent> events = plan.events();
  const auto is_entry = [](const ProbeEvent& event) { return event.role == ProbeEvent::Role::entry; };
  return plan.engine.tracer == Tracer::graph || std::any_of(events.begin(), events.end(), is_entry);
}

}  // namespace

std::vector<ProbeEvent> Plan::events() const {
  std::vector<ProbeEvent> all = selection.function_events;
  for (const DynamicProbe& probe : selection.dynamic_probes) all.push_back(probe.event);
  for (const StaticEvent& event : selection.static_events) all.push_back(event.event);
  return all;
}

Plan make_plan(const Request& request, const Kernel& kernel, const Session& session, const Setbacks& setbacks) {
  check_cpus(request.scope, kernel);
  Plan plan{.engine = choose_engine(request, kernel, setbacks)};
  plan.selection = select(request, kernel, session, plan.engine);
  if (plan.selection.functions.empty()) plan.engine = {};
  if (!plan.engine.why_pruned.empty()) plan.selection.notes.push_back(plan.engine.why_pruned);
  // The kernel takes roots only among the functions that it has.
  if (!plan.selection.awaited_functions.empty()) plan.engine.sets_roots = false;
  add_steps(request, kernel, session, setbacks, plan);
  return plan;
}

void add_steps(const Request& request, const Kernel& kernel, const Session& session, const Setbacks& setbacks,
               Plan& plan) {
  const Planning planning{request, kernel, session, setbacks, plan};
  const std::vector<RingTrigger> triggers = select_triggers(planning);
  plan.kernel_narrows_cpus =
      !request.scope.cpus.empty() && !follows_calls(plan) && (request.tracepoints.empty() || !request.tracer.empty());
  if (plan.engine.tracer == Tracer::profiler) return add_profiler_steps(planning);
  if (!request.tracer.empty()) return add_named_tracer_steps(planning);

  choose_aggregation(planning);
  add_entries_for_return_stacks(planning);
  if (request.printk) choose_printk_way(planning);
  // Undoing goes backwards, and a probe can be removed only after the instance that uses it.
  add_probe_definitions(planning);
  add_task_instance(planning);
  const bool has_events = !plan.selection.dynamic_probes.empty() || !plan.selection.static_events.empty();
  const std::string instance = has_events || !plan.engine.on_top_level ? add_capture_instance(planning) : "";
  add_user_data_step(planning, instance);
  if (!plan.aggregation.histograms.empty()) {
    add_aggregation_steps(planning, instance);
  } else if (has_events) {
    add_event_steps(planning, instance);
  }
  add_ring_trigger_steps(planning, triggers, instance);
  add_watchpoint_steps(planning);
  if (plan.engine.on_top_level) borrow_top_level(planning);
  add_printk_steps(planning, instance);
  if (plan.engine.tracer != Tracer::none) add_tracer_steps(planning, plan.engine.on_top_level ? "" : instance);
}

}  // namespace zond
