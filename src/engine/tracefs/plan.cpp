#include "engine/tracefs/plan.h"

#include "engine/tracefs/events/dynamic_probes.h"
#include "engine/tracefs/state.h"
#include "engine/tracefs/steps/steps.h"

namespace zond {
namespace {

// A call may end on another CPU than it began on, so then all CPUs are recorded and the host chooses.
bool follows_calls(const Plan& plan) {
  const std::vector<ProbeEvent> events = plan.events();
  const auto is_entry = [](const ProbeEvent& event) { return event.role == ProbeEvent::Role::entry || event.span; };
  return plan.choice.tracer == Tracer::graph || std::ranges::any_of(events, is_entry);
}

}  // namespace

std::vector<ProbeEvent> Plan::events() const {
  std::vector<ProbeEvent> all = selection.function_events;
  for (const DynamicProbe& probe : selection.dynamic_probes) all.push_back(probe.event);
  for (const StaticEvent& event : selection.static_events) all.push_back(event.event);
  return all;
}

Plan make_plan(const Sites& sites, const Question& question, const Kernel& kernel, const Session& session,
               const Setbacks& setbacks) {
  Plan plan{.selection = {sites.findings}};
  if (!question.needs().callees() || sites.has_function_sets()) plan.choice = choose_tracer(question, kernel, setbacks);
  if (plan.choice.tracer == Tracer::graph && prefers_countable_probes(sites, question, kernel, setbacks))
    plan.choice = {.could_be_graph = true};
  const Selecting selecting{question, kernel, session, plan.choice, plan.selection};
  about(kProbeSubject, [&] {
    require_named_tracer(question, kernel);
    select_named_events(selecting);
    select_graph_places(selecting, sites.callees);
    select_probes(selecting, sites.probes);
  });
  if (const auto* why = question.as<WhyQuestion>(); why != nullptr && !graph_has_results(kernel))
    select_result_probes(selecting, why->suspects.value_or(std::vector<std::string>()));
  if (question.needs().off_cpu) {
    plan.selection.static_events.push_back(
        {{.system = "sched", .event = "sched_switch", .role = ProbeEvent::Role::context}});
  }
  if (plan.selection.functions.empty()) plan.choice = {.could_be_graph = plan.choice.could_be_graph};
  if (!plan.choice.why_pruned.empty()) plan.selection.notes.push_back(plan.choice.why_pruned);
  // The kernel takes roots only among the functions that it has.
  if (!plan.selection.awaited_functions.empty()) plan.choice.sets_roots = false;
  add_steps({question, kernel, session, setbacks, plan}, select_triggers(selecting, sites.triggers));
  return plan;
}

void add_steps(const Planning& planning, const std::vector<RingTrigger>& triggers) {
  const Question& question = planning.question;
  Plan& plan = planning.plan;
  plan.kernel_narrows_cpus = !question.scope.cpus.empty() && !follows_calls(plan) &&
                             (!question.as<LatencyQuestion>() || !question.needs().tracer.empty());
  if (plan.choice.tracer == Tracer::profiler) return add_profiler_steps(planning);
  if (!question.needs().tracer.empty()) return about(kProbeSubject, [&] { add_named_tracer_steps(planning); });

  choose_aggregation(planning);
  add_entries_for_return_stacks(planning);
  if (question.messages.printk) choose_printk_way(planning);
  // Undoing goes backwards, and a probe can be removed only after the instance that uses it.
  add_probe_definitions(planning);
  add_task_instance(planning);
  const bool has_events = !plan.selection.dynamic_probes.empty() || !plan.selection.static_events.empty();
  if (question.needs().activity && plan.buffers.empty())
    throw Error("this kernel has no trace events, which say who its tasks are", "it needs CONFIG_EVENT_TRACING");
  if (question.needs().activity && question.probes.empty()) return;
  const std::string instance = has_events || !plan.choice.on_top_level ? add_capture_instance(planning) : "";
  add_user_data_step(planning, instance);
  if (has_events && !plan.aggregation.replaces_events()) add_event_steps(planning, instance);
  if (!plan.aggregation.histograms.empty()) add_aggregation_steps(planning, instance);
  add_ring_trigger_steps(planning, triggers, instance);
  for (const Step& step : plan.selection.watchpoints) plan.steps.push_back({step});
  if (plan.choice.on_top_level) borrow_top_level(planning);
  add_printk_steps(planning, instance);
  if (plan.choice.tracer != Tracer::none) add_tracer_steps(planning, plan.choice.on_top_level ? "" : instance);
}

}  // namespace zond
