#include "engine/site_events.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "resolve/kernel/values.h"

namespace zond {
namespace {

void describe_values(const Site& site, bool is_exit, ProbeEvent& event) {
  const std::vector<FetchArgument>& arguments = is_exit ? site.at_exit : site.at_entry;
  const auto is_plain = [](const FetchArgument& argument) { return !argument.value && !argument.is_helper(); };
  if (!site.is_one_hit && !site.is_user() && std::ranges::all_of(arguments, is_plain))
    return void(event.values = site.named_fields);
  event.display = site.is_one_hit ? ProbeEvent::Display::values : ProbeEvent::Display::place_and_values;
  for (const FetchArgument& argument : arguments) {
    if (argument.is_helper() || argument.name == kCallerField) continue;
    ProbeValue& value =
        event.values.emplace_back(argument.value.value_or(ProbeValue{.name = argument.name, .field = argument.name}));
    if (is_exit && !site.exit_guard.empty()) value.guards.insert(value.guards.begin(), site.exit_guard);
  }
}

std::vector<NamedPlace> places_of_program(const Site& site, bool is_exit) {
  std::vector<NamedPlace> places;
  const auto add = [&](const Place& place) {
    if (const auto* code = std::get_if<UserCode>(&place)) places.push_back({code->offset, code->name});
  };
  if (!is_exit || site.exit_instructions.empty()) add(is_exit ? site.return_place.value_or(site.place) : site.place);
  for (size_t i = 0; is_exit && i < site.exit_instructions.size(); ++i) add(site.exit_instructions[i].place);
  return places;
}

}  // namespace

ProbeEvent event_of(const Probe& probe, const Site& site, bool is_exit, uint32_t call) {
  using Role = ProbeEvent::Role;
  const bool is_paired = site.needs_entry && site.needs_exit;
  ProbeEvent event{.name = site.name,
                   .typed = probe.typed,
                   .condition = site.condition,
                   .role = !is_paired ? Role::hit
                           : is_exit  ? Role::exit
                                      : Role::entry,
                   .call = call,
                   .is_silent = !is_exit && !site.shows_entry,
                   .as_function = !is_exit && site.as_function,
                   .places = places_of_program(site, is_exit),
                   .span = site.span,
                   .graph = site.graph};
  describe_values(site, is_exit, event);
  if (is_paired && site.pairing != ProbeEvent::Pairing::by_task) {
    event.pairing = site.pairing;
    event.key_offset = (is_exit ? site.exit_key : site.entry_key).offset;
    event.jumps_to_itself = site.jumps_to_itself;
    event.may_return_unseen = site.may_return_unseen;
  }
  return event;
}

ProbeEvent helper_event(const std::string& system, const std::string& name,
                        const std::vector<FetchArgument>& arguments) {
  ProbeEvent event{.system = system, .event = name, .role = ProbeEvent::Role::context};
  for (const FetchArgument& argument : arguments) {
    if (argument.value) event.values.push_back(*argument.value);
  }
  return event;
}

std::vector<ProbeEvent> callee_events(const Callees& callees, const std::string& system) {
  constexpr uint32_t kFirstCall = 1 << 20;  // above those of sites
  std::vector<ProbeEvent> events;
  for (ProbeEvent event : callees.entries) {
    event.system = system;
    event.call = kFirstCall + event.graph.number;
    events.push_back(event);
    event.role = ProbeEvent::Role::exit;
    event.is_silent = false;
    events.push_back(std::move(event));
  }
  return events;
}

// The kernel allows 63 letters, digits and '_'. What is shown is ProbeEvent::name, which has no limit.
std::string new_event_name(std::string_view wanted, std::string_view suffix, std::set<std::string>& taken) {
  std::string base(wanted.substr(0, wanted.size() + suffix.size() <= kLongestKernelName ? wanted.size() : 48));
  std::ranges::replace_if(base, std::not_fn(is_identifier_char), '_');
  if (!is_identifier(base)) base = "p_" + base.substr(0, 48);
  std::string name = base + std::string(suffix);
  for (int copy = 2; !taken.insert(name).second; ++copy)
    name = base.substr(0, 48) + "_" + std::to_string(copy) + std::string(suffix);
  return name;
}

std::string identity_of(const Probe& probe, const Site& site) {
  std::string identity = site.name + (probe.at_return ? " return " : " ") + site.condition;
  if (const auto* code = std::get_if<KernelCode>(&site.place))
    identity += fmt::format(" {}:{}+{}", code->awaited_module, code->symbol, code->offset);
  if (const auto* code = std::get_if<UserCode>(&site.place))
    identity += fmt::format(" {}:{}", code->path, code->offset);
  if (const auto* event = std::get_if<const Tracepoint*>(&site.place)) identity += " " + (*event)->system;
  if (site.span) identity += fmt::format(" span {} {}", site.span.span, site.span.is_end);
  for (const Value& value : probe.values) identity += " " + value.typed;
  return identity;
}

// Most kernels add the offset of `@+OFFSET` twice, and a BPF program is not told where the file is.
std::vector<FetchArgument> relative_to_place(std::vector<FetchArgument> arguments, const UserCode& place,
                                             const Architecture& architecture) {
  for (FetchArgument& argument : arguments) {
    Operand& operand = argument.operand;
    if (operand.base != Operand::Base::file) continue;
    operand = operand.based_on(Operand::of_register(architecture.program_counter));
    operand.loads.front() = {operand.loads.front().offset - static_cast<int64_t>(place.offset)};
  }
  return arguments;
}

// It is optional, since some file systems have no leases.
Step guarding(const std::string& path) { return {{Action::Op::guard, path}, {{Action::Op::unguard, path}}, true}; }

}  // namespace zond
