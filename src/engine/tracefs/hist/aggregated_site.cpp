#include "engine/tracefs/hist/aggregated_site.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "decode/watch_event.h"
#include "probe/condition.h"

namespace zond {
namespace {

const FetchArgument* argument_named(const DynamicProbe* probe, std::string_view name) {
  for (size_t i = 0; probe != nullptr && i < probe->arguments.size(); ++i) {
    if (probe->arguments[i].name == name) return &probe->arguments[i];
  }
  return nullptr;
}

const ProbeValue* value_named(const ProbeEvent& event, std::string_view name) {
  const auto found = std::ranges::find_if(event.values, [&](auto& value) { return value.name == name; });
  return found != event.values.end() ? &*found : nullptr;
}

// "u32" for the type "x32"; empty for what is no whole number.
std::string number_type_of(const FetchArgument& argument) {
  const std::string_view type = argument.type;
  const bool is_text = argument.operand.base == Operand::Base::task_name || contains(argument.operand.name, "\"");
  if (type.empty()) return is_text ? "" : "u64";
  if (type == "symbol") return "u64";
  if (!parse_number(type.substr(1))) return {};
  return (type.front() == 's' ? "s" : "u") + std::string(type.substr(1));
}

}  // namespace

bool EventSide::has(const std::string& name) const {
  if (event->display != ProbeEvent::Display::by_format) return value_named(*event, name) != nullptr;
  return argument_named(probe, name) != nullptr || (fields != nullptr && find_field(*fields, name) != nullptr);
}

KernelField EventSide::field(const std::string& name, bool for_buckets) const {
  const KernelCannot unfit{"only the host can read '" + name + "'"};
  if (const Field* own = fields != nullptr ? find_field(*fields, name) : nullptr) {
    if (own->shape == Field::Shape::integer)
      return {name, fmt::format("{}{}", own->is_signed ? 's' : 'u', 8 * own->size)};
    if (own->shape != Field::Shape::string || for_buckets || own->storage == Field::Storage::trailing) throw unfit;
    return {name, "", true};
  }

  const ProbeValue* value = value_named(*event, name);
  const bool has_values_of_tracepoint = tracepoint != nullptr && !event->name.starts_with("syscall:");
  if (has_values_of_tracepoint || (for_buckets && value != nullptr && !value->form.name.empty())) throw unfit;
  const std::string& field_name = value != nullptr ? value->field : name;
  const FetchArgument* argument = argument_named(probe, field_name);
  // A system call's tracepoints have a word for each value. A probe's text may be unreadable, which a table cannot say.
  const std::string type = argument != nullptr ? number_type_of(*argument) : field_name == "ret" ? "s64" : "u64";
  if (type.empty() || field_name.empty()) throw unfit;
  if (value == nullptr) return {field_name, type};

  using Kind = ValueStyle::Kind;
  const ValueStyle& style = value->style;
  const bool is_whole_number = style.kind != Kind::unknown && style.kind != Kind::floating && style.kind != Kind::text;
  const bool is_as_meant =
      style.kind == Kind::as_fetched ||
      (style.shift == 0 && style.addend == 0 && type == fmt::format("{}{}", style.is_signed ? 's' : 'u', style.bits));
  if (!is_whole_number || !value->guards.empty() || !value->high_field.empty() || (for_buckets && !is_as_meant))
    throw unfit;
  return {field_name, type};
}

std::optional<KernelField> EventSide::caller() const {
  if (probe != nullptr && probe->is_user) return std::nullopt;
  if (argument_named(probe, kWatchTagField) != nullptr) return KernelField{kWatchIpField, "u64"};
  if (probe != nullptr && probe->at_return) return KernelField{"__probe_ret_ip", "u64"};
  for (const char* name : kCallerFields) {
    if (argument_named(probe, name) != nullptr || has(name)) return KernelField{name, "u64"};
  }
  return std::nullopt;
}

KernelField EventSide::fetch(const std::string& name, const Operand& operand) const {
  if (argument_named(probe, name) == nullptr) {
    probe->arguments.push_back({name, operand});
    for (ProbePlace& place : probe->more_places) place.arguments.push_back({name, operand});
  }
  const std::string type = number_type_of({name, operand});
  return {name, type, type.empty()};
}

std::string EventSide::filter(const Planning& planning) const {
  if (probe != nullptr && probe->is_user && event->role == ProbeEvent::Role::exit && !probe->at_return)
    throw KernelCannot{"other functions may end at the same instructions"};
  std::string text = tracepoint != nullptr ? tracepoint->kernel_filter : "";
  if (probe != nullptr) {
    DynamicProbe alone = *probe;
    alone.event.role = ProbeEvent::Role::hit;
    text = kernel_filter_of(alone);
  }
  if (text.empty() && !event->condition.empty()) throw KernelCannot{"only the host can test the condition"};
  if (probe != nullptr) text = both_conditions(probe->required_filter, text);

  const Scope& scope = planning.question.scope;
  text = both_conditions(text, on_chosen_cpus(scope));
  if (scope.narrows_by_id() || argument_named(probe, kWatchTagField) != nullptr) return text;
  return both_conditions(text, not_by_zond(planning.session, *event, probe != nullptr && probe->is_user));
}

std::vector<AggregatedSite> AggregatedSite::all_of(const Planning& planning) {
  Selection& selection = planning.plan.selection;
  std::vector<EventSide> sides;
  for (DynamicProbe& probe : selection.dynamic_probes) sides.push_back({&probe.event, &probe});
  for (const StaticEvent& event : selection.static_events) {
    EventSide& side = sides.emplace_back(EventSide{&event.event, nullptr, &event});
    for (const Tracepoint& known : planning.kernel.tracepoints) {
      const bool is_it = known.name == event.event.event && known.system == event.event.system;
      if (is_it && event.event.display == ProbeEvent::Display::by_format) side.fields = &known.fields;
    }
  }

  std::map<uint32_t, EventSide> exits;
  for (const EventSide& side : sides) {
    if (side.event->role == ProbeEvent::Role::exit) exits[side.event->call] = side;
  }
  std::vector<AggregatedSite> sites;
  for (const EventSide& side : sides) {
    if (side.event->role == ProbeEvent::Role::hit) sites.push_back({side});
    if (side.event->role == ProbeEvent::Role::entry) sites.push_back({side, exits.at(side.event->call)});
  }
  return sites;
}

std::pair<std::string, std::string> AggregatedSite::call_keys(const Kernel& kernel) const {
  // A task is in one system call at a time.
  if (first.event->display == ProbeEvent::Display::values) return {"common_pid", "common_pid"};
  const auto key = [](const std::string& field, int64_t offset) {
    return "common_pid," + field + (offset == 0 ? "" : fmt::format("{:+}", offset));
  };
  const bool is_frame_enough = !first.event->jumps_to_itself && argument_named(exit->probe, kPoppedField) == nullptr &&
                               argument_named(exit->probe, kHasReturnedField) == nullptr &&
                               argument_named(exit->probe, kReturnAddressField) == nullptr;
  if (first.event->pairing == ProbeEvent::Pairing::by_frame && is_frame_enough)
    return {key(kCallKeyField, first.event->key_offset), key(kCallKeyField, exit->event->key_offset)};
  if (first.probe->is_user || kernel.machine != "x86_64") throw KernelCannot{"only the host can pair these calls"};
  // By its return, the call has popped the return address.
  return {key(first.fetch("zond_frame", Operand::stack_pointer()).name, 8),
          key(exit->fetch("zond_frame", Operand::stack_pointer()).name, 0)};
}

}  // namespace zond
