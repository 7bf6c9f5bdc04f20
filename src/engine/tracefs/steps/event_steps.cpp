#include <fmt/core.h>
#include <fmt/format.h>

#include "decode/event.h"
#include "engine/site_events.h"
#include "engine/tracefs/events/dynamic_probes.h"
#include "engine/tracefs/steps/steps.h"
#include "probe/condition.h"

namespace zond {
namespace {

// The kernel's default, 10 calls in progress, runs out as soon as a few tasks sleep in the function.
uint32_t return_pool_size(size_t probe_count) {
  constexpr size_t kKernelLimit = 4096;
  return std::clamp<size_t>(32 * kKernelLimit / probe_count, 128, kKernelLimit);
}

std::string probe_line(const DynamicProbe& probe, const std::string& event, const ProbePlace& place,
                       size_t probe_count) {
  std::string kind = probe.is_on_event ? "e" : probe.at_return ? "r" : "p";
  if (probe.at_return && !probe.is_user)
    kind += std::to_string(probe.max_active.value_or(return_pool_size(probe_count)));
  std::string line = fmt::format("{}:{}/{} {}", kind, probe.event.system, event, place.place);
  for (const FetchArgument& argument : place.arguments) line += " " + argument.name + "=" + definition_of(argument);
  return line;
}

// Whether the kernel has in the field just what zond makes of it. Where a guard fails, zond drops the hit anyway.
bool is_as_fetched(const FetchArgument& argument, const Condition& condition, bool is_negated) {
  if (!argument.value) return true;
  const ProbeValue& value = *argument.value;
  const ValueStyle& style = value.style;
  const Comparison& comparison = condition.comparison;
  if ((is_negated && !value.guards.empty()) || !value.length_field.empty() || !value.high_field.empty() ||
      !value.form.name.empty())
    return false;
  if (style.kind == ValueStyle::Kind::text) return !comparison.is_number;
  return style.kind != ValueStyle::Kind::floating && comparison.is_number && style.shift == 0 && style.addend == 0 &&
         argument.type.ends_with(std::to_string(style.bits)) && !(style.may_be_error && !style.is_signed);
}

bool suits_kernel(const DynamicProbe& probe, const Condition& condition, bool is_negated) {
  if (condition.kind == Condition::Kind::comparison) {
    return std::ranges::any_of(probe.arguments, [&](const FetchArgument& argument) {
      return argument.name == condition.comparison.field && is_as_fetched(argument, condition, is_negated);
    });
  }
  return std::ranges::all_of(condition.operands, [&](const Condition& operand) {
    return suits_kernel(probe, operand, is_negated || condition.kind == Condition::Kind::negation);
  });
}

void add_event(const Planning& planning, const std::string& directory, const ProbeEvent& event,
               const std::string& condition, const DynamicProbe* probe = nullptr) {
  Plan& plan = planning.plan;
  const std::string path = directory + "events/" + event.system + "/" + event.event;
  const bool may_see_zond = !planning.question.scope.narrows_by_id() && !planning.question.needs().sees_every_task;
  const std::string filter = both_conditions(
      condition, may_see_zond ? not_by_zond(planning.session, event, probe != nullptr && probe->is_user) : "");
  if (probe != nullptr && !probe->required_filter.empty()) {
    plan.add(write(path + "/filter", probe->required_filter));
  } else if (!filter.empty()) {
    // It only spares the buffer: the host tests every condition itself.
    plan.add(write(path + "/filter", filter));
    plan.last().step.is_optional = true;
  }
  plan.add(write(path + "/enable", "1"));
}

void add_switching_off(const Planning& planning, const std::string& directory) {
  Plan& plan = planning.plan;
  // Removing the instance disables its events too, but someone who has one of its files open can prevent that.
  plan.add(write(directory + "tracing_on", "0"), {write(directory + "events/enable", "0")});
  // Even while nothing is recorded, a probe costs its time, and a uprobe is a danger to a file that is written over.
  if (!planning.question.needs().ring)
    plan.switch_off.insert(plan.switch_off.begin(), write(directory + "events/enable", "0"));
}

void tie_to_probe(Plan& plan, size_t index) {
  plan.last().purpose = PlannedStep::Purpose::probe;
  plan.last().probe = index;
  plan.last().step.is_optional = plan.selection.dynamic_probes[index].is_optional;
}

}  // namespace

// The host has the same rule, and the last word. On x86 a kprobe or a watchpoint looks like an NMI, which is not taken
// for an interrupt. A program is never in one, whatever its record's flags say.
std::string not_by_zond(const Session& session, const ProbeEvent& event, bool is_in_program) {
  std::vector<std::string> tests;
  for (const Tid task : session.own_tasks) tests.push_back("common_pid != " + std::to_string(task));
  if (tests.empty() || event.event == "sched_switch") return {};
  if (is_in_program) return join(tests, " && ");
  return fmt::format("({}) || common_flags & {} || (common_flags & {} && !(common_flags & {}))", join(tests, " && "),
                     event_flag::kSoftirq, event_flag::kHardirq, event_flag::kNmi);
}

// Only for a probe that stands alone: a filtered entry would leave its exit to be paired with another.
std::string kernel_filter_of(const DynamicProbe& probe) {
  if (probe.event.role != ProbeEvent::Role::hit || probe.event.condition.empty()) return {};
  const Condition condition = Condition::parse(probe.event.condition);
  return suits_kernel(probe, condition, false) ? condition.to_kernel_filter() : "";
}

std::string sampled_event_of(const DynamicProbe& probe) {
  return probe.is_user ? fmt::format("zond_sampled_{}", probe.event.call) : probe.event.event;
}

// Opening dynamic_events with O_TRUNC would delete every tool's probes, so only ever append.
void add_probe_definitions(const Planning& planning) {
  Plan& plan = planning.plan;
  for (const std::string& path : plan.selection.probed_files) plan.steps.push_back({guarding(path)});
  int descriptor = kFirstHeldDescriptor;
  for (const std::string& path : plan.selection.held_files)
    plan.add({Action::Op::hold_as, path, std::to_string(descriptor++)}, {{Action::Op::release, path}});

  const auto& probes = plan.selection.dynamic_probes;
  const bool has_one_list = planning.kernel.files.has("dynamic_events");
  for (size_t i = 0; i < probes.size(); ++i) {
    const DynamicProbe& probe = probes[i];
    const std::string list = has_one_list ? "dynamic_events" : probe.is_user ? "uprobe_events" : "kprobe_events";
    const auto define = [&](const std::string& event) {
      plan.add(append(list, probe_line(probe, event, {probe.place, probe.arguments}, probes.size())),
               {{Action::Op::remove_probe, list, "-:" + probe.event.system + "/" + event}});
      tie_to_probe(plan, i);
      for (const ProbePlace& place : probe.more_places) {
        plan.add(append(list, probe_line(probe, event, place, probes.size())));
        tie_to_probe(plan, i);
      }
    };
    define(probe.event.event);
    if (planning.question.stacks.user && probe.is_user && probe.event.begins_a_hit()) define(sampled_event_of(probe));
  }
}

void add_event_steps(const Planning& planning, const std::string& directory) {
  Plan& plan = planning.plan;
  const Question& question = planning.question;
  const bool follows_tasks = question.scope.narrows_by_id() && !question.needs().sees_every_task;
  add_switching_off(planning, directory);
  if (follows_tasks) follow_tasks(planning, directory, "set_event_pid", "event-fork");

  // An instance's choice of tasks holds for all its events, so the ends of spans that anybody may make get another.
  const std::vector<ProbeEvent> events = question.has_spans() ? plan.events() : std::vector<ProbeEvent>();
  std::string of_ends;
  const auto directory_for = [&](const ProbeEvent& event) {
    if (event.span.ignores_scope && question.scope.narrows_tasks() && !is_beyond_scope(event, events))
      plan.selection.note(event.name + " is also a start or a hit, so it ends a span only in the chosen tasks");
    if (!follows_tasks || !is_beyond_scope(event, events)) return directory;
    if (of_ends.empty()) add_switching_off(planning, of_ends = add_instance_for_ends(planning));
    return of_ends;
  };
  for (size_t i = 0; i < plan.selection.dynamic_probes.size(); ++i) {
    const DynamicProbe& probe = plan.selection.dynamic_probes[i];
    add_event(planning, directory_for(probe.event), probe.event, kernel_filter_of(probe), &probe);
    tie_to_probe(plan, i);
  }
  for (const StaticEvent& event : plan.selection.static_events) {
    if (!event.is_enabled_already) add_event(planning, directory_for(event.event), event.event, event.kernel_filter);
  }
}

}  // namespace zond
