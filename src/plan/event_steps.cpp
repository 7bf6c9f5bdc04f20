#include "plan/event_steps.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "plan/buffer_steps.h"
#include "probe/condition.h"

namespace zond {
namespace {

// The kernel's default, 10 calls in progress, runs out as soon as a few tasks sleep in the function.
uint32_t return_pool_size(size_t probe_count) {
  constexpr size_t kKernelLimit = 4096;
  return std::clamp<size_t>(32 * kKernelLimit / probe_count, 128, kKernelLimit);
}

std::string definition_of(const DynamicProbe& probe, size_t probe_count) {
  const std::string kind =
      probe.at_return ? "r" + std::to_string(probe.max_active.value_or(return_pool_size(probe_count))) : "p";
  std::string line = fmt::format("{}:{}/{} {}", kind, probe.event.system, probe.event.event, probe.place);
  for (const FetchArgument& argument : probe.arguments) line += " " + argument.name + "=" + argument.definition;
  return line;
}

// Only for a probe that stands alone: a filtered entry would leave its exit to be paired with another.
std::string kernel_filter_of(const DynamicProbe& probe) {
  if (probe.event.role != ProbeEvent::Role::hit || probe.event.condition.empty()) return {};
  const Condition condition = Condition::parse(probe.event.condition);
  for (const std::string& field : condition.fields()) {
    const auto is_named = [&](const FetchArgument& argument) { return argument.name == field; };
    if (std::none_of(probe.arguments.begin(), probe.arguments.end(), is_named)) return {};
  }
  return condition.to_kernel_filter();
}

// Leaves out what zond does, but not the interrupts that land on it. The host has the same rule, and the last word.
std::string own_activity_filter(const Planning& planning, const ProbeEvent& event) {
  if (planning.request.scope.narrows_by_id() || event.event == "sched_switch") return {};
  std::vector<std::string> tests;
  for (const Tid task : planning.session.own_tasks) tests.push_back("common_pid != " + std::to_string(task));
  if (tests.empty()) return {};
  return fmt::format("({}) || common_flags & {}", join(tests, " && "), event_flag::kHardirq | event_flag::kSoftirq);
}

void add_event(const Planning& planning, const std::string& directory, const ProbeEvent& event,
               const std::string& condition) {
  Plan& plan = planning.plan;
  const std::string path = directory + "events/" + event.system + "/" + event.event;
  if (const std::string filter = both_conditions(condition, own_activity_filter(planning, event)); !filter.empty()) {
    // It only spares the buffer: the host tests every condition itself.
    plan.add(write(path + "/filter", filter));
    plan.last().step.is_optional = true;
  }
  plan.add(write(path + "/enable", "1"));
}

void tie_to_probe(Plan& plan, size_t index) {
  plan.last().purpose = PlannedStep::Purpose::probe;
  plan.last().probe = index;
  plan.last().step.is_optional = plan.selection.dynamic_probes[index].is_optional;
}

}  // namespace

// Opening dynamic_events with O_TRUNC would delete every tool's probes, so only ever append.
void add_probe_definitions(const Planning& planning) {
  Plan& plan = planning.plan;
  const auto& probes = plan.selection.dynamic_probes;
  const std::string list = planning.kernel.files.has("dynamic_events") ? "dynamic_events" : "kprobe_events";
  for (size_t i = 0; i < probes.size(); ++i) {
    const std::string removal = "-:" + probes[i].event.system + "/" + probes[i].event.event;
    plan.add(append(list, definition_of(probes[i], probes.size())), {{Action::Op::remove_probe, list, removal}});
    tie_to_probe(plan, i);
  }
}

void add_event_steps(const Planning& planning, const std::string& directory) {
  Plan& plan = planning.plan;
  // Removing the instance disables them too, but someone who has one of its files open can prevent that.
  plan.add(write(directory + "tracing_on", "0"), {write(directory + "events/enable", "0")});
  if (planning.request.scope.narrows_by_id()) follow_tasks(planning, directory, "set_event_pid", "event-fork");
  for (size_t i = 0; i < plan.selection.dynamic_probes.size(); ++i) {
    const DynamicProbe& probe = plan.selection.dynamic_probes[i];
    add_event(planning, directory, probe.event, kernel_filter_of(probe));
    tie_to_probe(plan, i);
  }
  for (const StaticEvent& event : plan.selection.static_events) {
    add_event(planning, directory, event.event, event.kernel_filter);
  }
}

}  // namespace zond
