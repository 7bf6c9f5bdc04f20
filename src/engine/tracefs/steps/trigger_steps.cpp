#include <fmt/core.h>
#include <fmt/format.h>

#include "engine/tracefs/steps/steps.h"
#include "probe/condition.h"

namespace zond {
namespace {

using Role = ProbeEvent::Role;

constexpr size_t kMostTriggers = 64;
constexpr size_t kMostTimedTasks = 32768;

// A condition, cut into what is tested at each moment of a call.
struct SplitCondition {
  std::string at_entry;
  std::string at_hit;
  std::string on_duration;
};

[[noreturn]] void refuse_trigger(const ProbeEvent& event, const std::string& reason) {
  throw UsageError("the kernel cannot stop at '" + event.typed + "' by itself: " + reason);
}

// The field in which the event has the value just as the user means it; empty if it has no such value.
std::string kernel_field_of(const TriggerEvent& source, const std::string& name) {
  for (const ProbeValue& value : source.event.values) {
    if (value.name != name) continue;
    const ValueStyle& style = value.style;
    const bool is_made_by_zond = value.field.empty() || !value.length_field.empty() || !value.high_field.empty() ||
                                 style.shift != 0 || style.addend != 0 || style.kind == ValueStyle::Kind::floating ||
                                 (value.is_path && source.takes_any_field);
    if (is_made_by_zond) refuse_trigger(source.event, "'" + name + "' is worked out by zond");
    return value.field;
  }
  const bool is_plain_tracepoint = source.takes_any_field && source.event.role == Role::hit;
  return is_plain_tracepoint || includes(source.fetched, name) ? name : "";
}

// Puts the kernel's names in, and says whether the event has them all.
bool translate_for(const TriggerEvent& source, Condition& condition) {
  if (condition.kind != Condition::Kind::comparison)
    return std::ranges::all_of(condition.operands, [&](Condition& operand) { return translate_for(source, operand); });
  std::string& name = condition.comparison.field;
  const std::string field = kernel_field_of(source, name);
  if (!field.empty()) name = field;
  return !field.empty() || is_universal_field(name);
}

void spell_times_in_nanoseconds(Condition& condition) {
  if (condition.comparison.has_unit) condition.comparison.text = std::to_string(condition.comparison.number);
  for (Condition& operand : condition.operands) spell_times_in_nanoseconds(operand);
}

void add_terms(const RingTrigger& trigger, const Condition& term, SplitCondition& split) {
  if (term.kind == Condition::Kind::all_of) {
    for (const Condition& operand : term.operands) add_terms(trigger, operand, split);
    return;
  }
  Condition at_hit = term;
  Condition at_entry = term;
  if (translate_for(trigger.hit, at_hit)) {
    split.at_hit = both_conditions(split.at_hit, at_hit.to_kernel_filter());
  } else if (trigger.entry && translate_for(*trigger.entry, at_entry)) {
    split.at_entry = both_conditions(split.at_entry, at_entry.to_kernel_filter());
  } else if (term.fields() == std::vector{std::string(kDurationField)}) {
    Condition on_duration = term;
    spell_times_in_nanoseconds(on_duration);
    split.on_duration = both_conditions(split.on_duration, on_duration.to_kernel_filter());
  } else {
    refuse_trigger(trigger.hit.event, "it joins tests of a call's arguments, result and duration only with &&");
  }
}

// Never empty: a trigger without a condition would ignore the filter of tasks.
std::string chosen_tasks(const Planning& planning) {
  std::string test = "common_pid >= 0";
  for (const Tid task : planning.session.own_tasks) test += " && common_pid != " + std::to_string(task);
  std::vector<std::string> names;
  for (const std::string& name : planning.question.scope.names) {
    const Condition named{.comparison = {.field = "comm", .op = Comparison::Op::matches, .text = name}};
    names.push_back(named.to_kernel_filter());
  }
  return both_conditions(both_conditions(test, join(names, " || ")), on_chosen_cpus(planning.question.scope));
}

std::string folder_of(const std::string& instance, const ProbeEvent& event) {
  return instance + "events/" + event.system + "/" + event.event + "/";
}

void add_trigger_line(Plan& plan, const std::string& folder, const std::string& action, const std::string& condition) {
  const std::string line = condition.empty() ? action : action + " if " + condition;
  plan.add(append(folder + "trigger", line), {append(folder + "trigger", "!" + line)});
  plan.last().purpose = PlannedStep::Purpose::ring_trigger;
}

// The entry leaves its time in a table, and the exit turns that into an event with the duration. Returns its folder.
std::string add_call_timing(const Planning& planning, const RingTrigger& trigger, const SplitCondition& split,
                            const std::string& instance, size_t number) {
  Plan& plan = planning.plan;
  if (!planning.kernel.files.has("synthetic_events")) {
    throw Error(
        "to stop at '" + trigger.hit.event.typed + "', the kernel must join a call's entry and exit, and cannot",
        "it needs CONFIG_HIST_TRIGGERS; a condition on the result alone works without it");
  }
  const std::string name = fmt::format("{}_until{}", planning.session.name, number);
  const std::string entry = folder_of(instance, trigger.entry->event);
  const std::string exit = folder_of(instance, trigger.hit.event);
  // In a program, the calls that it makes may end at the same instructions, so their frames tell them apart.
  const bool is_by_frame =
      trigger.hit.event.pairing == ProbeEvent::Pairing::by_frame && !includes(trigger.hit.fetched, kPoppedField);
  const auto table = [&](const ProbeEvent& event, const std::string& variable) {
    const std::string offset = event.key_offset != 0 ? fmt::format("{:+}", event.key_offset) : "";
    return fmt::format("hist:keys=common_pid{}:{}:size={}:clock={}", is_by_frame ? "," + (kCallKeyField + offset) : "",
                       variable, kMostTimedTasks, plan.clock);
  };
  plan.add(append("synthetic_events", name + " u64 duration"),
           {append("synthetic_events", "!" + name + " u64 duration")});
  add_trigger_line(plan, entry, table(trigger.entry->event, fmt::format("began{}=common_timestamp", number)),
                   split.at_entry);
  add_trigger_line(plan, exit,
                   table(trigger.hit.event, fmt::format("took{0}=common_timestamp-$began{0}", number)) +
                       fmt::format(":onmatch({}.{}).{}($took{})", trigger.entry->event.system,
                                   trigger.entry->event.event, name, number),
                   split.at_hit);
  // Reading a time uses it up. One that was left would be taken for that of a later call whose entry did not match.
  if (!split.at_entry.empty() && !split.at_hit.empty()) {
    add_trigger_line(plan, exit, table(trigger.hit.event, fmt::format("spent{0}=common_timestamp-$began{0}", number)),
                     "!(" + split.at_hit + ")");
  }
  plan.task_tables.push_back(entry + "hist");
  return instance + "events/synthetic/" + name + "/";
}

void add_stop(const Planning& planning, const std::string& folder, const std::string& condition) {
  Plan& plan = planning.plan;
  const std::string full_condition = both_conditions(condition, chosen_tasks(planning));
  if (planning.question.needs().ring->after_ns == 0) return add_trigger_line(plan, folder, "traceoff", full_condition);
  // Of the triggers that leave the recording on, this one shows that it has fired, and it gives the hit's stack too.
  add_trigger_line(plan, folder, "stacktrace:1", full_condition);
  plan.switch_on.insert(plan.switch_on.begin(), {append(folder + "trigger", "!stacktrace"), plan.last().step.apply});
  plan.alarms.push_back({folder + "trigger", "count=0", true});
}

}  // namespace

std::vector<RingTrigger> select_triggers(const Selecting& selecting, const std::vector<ResolvedProbe>& probes) {
  Selection& selection = selecting.selection;
  Selection chosen{
      .held_files = selection.held_files, .watchpoints = selection.watchpoints, .event_names = selection.event_names};
  select_probes({selecting.question, selecting.kernel, selecting.session, {}, chosen}, probes);
  std::map<uint32_t, RingTrigger> calls;
  std::vector<RingTrigger> triggers;
  const auto add = [&](const TriggerEvent& source) {
    const ProbeEvent& event = source.event;
    if (event.role == Role::hit) triggers.push_back({.hit = source});
    if (event.role == Role::entry) calls[event.call].entry = source;
    if (event.role == Role::exit) calls[event.call].hit = source;
  };

  const auto first_call = static_cast<uint32_t>(selection.site_keys.size());
  for (DynamicProbe& probe : chosen.dynamic_probes) {
    probe.event.call += first_call;
    probe.is_optional = probe.event.role == Role::context;
    TriggerEvent source{.event = probe.event, .required_filter = probe.required_filter};
    for (const FetchArgument& argument : probe.arguments) source.fetched.push_back(argument.name);
    add(source);
    selection.dynamic_probes.push_back(std::move(probe));
  }
  for (StaticEvent& known : chosen.static_events) {
    known.event.call += first_call;
    add({.event = known.event, .takes_any_field = true});
    const auto is_same = [&](const StaticEvent& other) {
      return other.event.system == known.event.system && other.event.event == known.event.event;
    };
    if (std::ranges::none_of(selection.static_events, is_same)) selection.static_events.push_back(std::move(known));
  }
  selection.watchpoints = std::move(chosen.watchpoints);
  selection.held_files = std::move(chosen.held_files);
  for (const std::string& note : chosen.notes) selection.note(note);
  for (auto& [call, trigger] : calls) triggers.push_back(std::move(trigger));
  if (triggers.size() > kMostTriggers)
    throw UsageError(fmt::format("--until comes to {} probes, and the most is {}", triggers.size(), kMostTriggers));
  return triggers;
}

void add_ring_trigger_steps(const Planning& planning, const std::vector<RingTrigger>& triggers,
                            const std::string& instance) {
  for (size_t i = 0; i < triggers.size(); ++i) {
    const RingTrigger& trigger = triggers[i];
    SplitCondition split{.at_hit = trigger.hit.required_filter};
    if (!trigger.hit.event.condition.empty()) add_terms(trigger, Condition::parse(trigger.hit.event.condition), split);
    if (includes(trigger.hit.fetched, kHasReturnedField))
      split.at_hit = both_conditions(split.at_hit, kHasReturnedField + std::string(" != 0"));
    const bool has_shared_exits = includes(trigger.hit.fetched, kReturnAddressField);
    if (split.at_entry.empty() && split.on_duration.empty() && !has_shared_exits) {
      add_stop(planning, folder_of(instance, trigger.hit.event), split.at_hit);
    } else {
      add_stop(planning, add_call_timing(planning, trigger, split, instance, i), split.on_duration);
    }
  }
}

}  // namespace zond
