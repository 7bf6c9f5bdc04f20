#include "plan/selection.h"

#include "base/error.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "probe/condition.h"

namespace zond {
namespace {

std::vector<std::string> fields_of(const std::string& condition) {
  return condition.empty() ? std::vector<std::string>() : Condition::parse(condition).fields();
}

std::vector<std::string> names_of(const std::vector<FetchArgument>& arguments) {
  std::vector<std::string> names;
  names.reserve(arguments.size());
  for (const FetchArgument& argument : arguments) {
    if (!argument.is_helper()) names.push_back(argument.shown_name());
  }
  return names;
}

std::string first_missing_field(const std::string& condition, const std::vector<std::string>& fields) {
  for (const std::string& field : fields_of(condition)) {
    if (!includes(fields, field) && !is_universal_field(field)) return field;
  }
  return {};
}

// The kernel allows 63 letters, digits and '_'. What is shown is ProbeEvent::name, which has no limit.
std::string new_event_name(std::string_view wanted, std::string_view suffix, Selection& selection) {
  std::string base(wanted.substr(0, wanted.size() + suffix.size() <= kLongestKernelName ? wanted.size() : 48));
  std::replace_if(
      base.begin(), base.end(), [](char c) { return !is_identifier_char(c); }, '_');
  if (!is_identifier(base)) base = "p_" + base.substr(0, 48);
  std::string name = base + std::string(suffix);
  for (int copy = 2; !selection.event_names.insert(name).second; ++copy) {
    name = base.substr(0, 48) + "_" + std::to_string(copy) + std::string(suffix);
  }
  return name;
}

std::string key_of(const Probe& probe, const ProbeSite& site, const std::string& condition) {
  std::string key = site.name + " " + site.place + (probe.at_return ? " return " : " ") + condition;
  for (const Value& value : probe.values) key += " " + value.typed;
  return key;
}

void describe_values(const ProbeSite& site, const std::vector<FetchArgument>& arguments, bool is_exit,
                     ProbeEvent& event) {
  const auto is_plain = [](const FetchArgument& argument) { return !argument.value && !argument.is_helper(); };
  if (!site.is_one_hit && !site.is_user && std::all_of(arguments.begin(), arguments.end(), is_plain)) return;
  event.display = site.is_one_hit ? ProbeEvent::Display::values : ProbeEvent::Display::place_and_values;
  for (const FetchArgument& argument : arguments) {
    if (argument.is_helper() || argument.name == kCallerField) continue;
    ProbeValue& value =
        event.values.emplace_back(argument.value.value_or(ProbeValue{.name = argument.name, .field = argument.name}));
    if (is_exit && !site.exit_guard.empty()) value.guards.insert(value.guards.begin(), site.exit_guard);
  }
}

// Adds the entry or the exit of a site, as a tracepoint, a probe, or a probe on each of its return instructions.
void add_side(const Probe& probe, const ProbeSite& site, bool is_exit, ProbeEvent event, Selection& selection) {
  std::vector<FetchArgument> arguments = is_exit ? site.at_exit : site.at_entry;
  describe_values(site, arguments, is_exit, event);
  if (const std::string& tracepoint = is_exit ? site.exit_tracepoint : site.entry_tracepoint; !tracepoint.empty()) {
    event.system = "syscalls";
    event.event = tracepoint;
    selection.static_events.push_back({std::move(event)});
    return;
  }

  const bool is_paired = event.role != ProbeEvent::Role::hit;
  event.event = new_event_name(site.name, is_paired && is_exit ? "_return" : "", selection);
  std::erase_if(arguments, [](const FetchArgument& argument) { return argument.definition.empty(); });
  if (is_paired && site.pairing != ProbeEvent::Pairing::by_task) {
    const CallKey& key = is_exit ? site.exit_key : site.entry_key;
    event.pairing = site.pairing;
    event.key_offset = key.offset;
    event.jumps_to_itself = site.jumps_to_itself;
    event.may_return_unseen = site.may_return_unseen;
    arguments.insert(arguments.end(), key.arguments.begin(), key.arguments.end());
  }
  std::vector<ProbePlace> places = is_exit ? site.exit_instructions : std::vector<ProbePlace>();
  if (places.empty()) places.push_back({is_exit && !site.return_place.empty() ? site.return_place : site.place});
  for (ProbePlace& place : places) place.arguments.insert(place.arguments.begin(), arguments.begin(), arguments.end());
  selection.dynamic_probes.push_back({.event = std::move(event),
                                      .place = places[0].place,
                                      .at_return = is_exit && site.exit_instructions.empty(),
                                      .max_active = probe.raw ? probe.raw->max_active : std::nullopt,
                                      .arguments = places[0].arguments,
                                      .is_optional = site.is_optional,
                                      .refusal_hint = site.refusal_hint,
                                      .is_user = site.is_user,
                                      .more_places = {places.begin() + 1, places.end()}});
}

}  // namespace

void Selection::note(const std::string& text) {
  constexpr size_t kMostNotes = 10;
  if (notes.size() > kMostNotes || includes(notes, text)) return;
  notes.push_back(notes.size() < kMostNotes ? text : "there are more such notes; narrower probes show them");
}

void select_each(const Probe& probe, size_t count, std::string_view noun, Selection& selection,
                 const std::function<void(size_t)>& select) {
  std::exception_ptr first;
  std::string reason;
  size_t skipped = 0;
  for (size_t index = 0; index < count; ++index) {
    try {
      select(index);
    } catch (const TooManySites&) {
      throw;
    } catch (const Error& error) {
      if (skipped++ > 0) continue;
      first = std::current_exception();
      reason = error.what();
    }
  }
  if (skipped == 0) return;
  if (skipped == count) std::rethrow_exception(first);
  selection.notes.push_back("'" + probe.where + "': skipped " + count_of(skipped, noun) +
                            (skipped > 1 ? ", the first because " : ": ") + reason);
}

std::string condition_for(const Request& request, const Probe& probe, const std::vector<std::string>& fields,
                          Selection& selection, const std::vector<std::string>& other_fields) {
  if (const std::string missing = first_missing_field(probe.condition, fields); !missing.empty()) {
    NearMatches near(missing);
    std::vector<std::string> known = fields;
    for (const std::string& field : other_fields) {
      if (!field.empty() && !includes(known, field)) known.push_back(field);
    }
    for (const std::string& field : known) near.consider(field);
    known.insert(known.end(), {"comm", "cpu", "common_pid"});
    const std::string question = near.question();
    throw UsageError("the probe '" + probe.typed + "' has no field '" + missing + "'",
                     (question.empty() ? "" : question + "  ") + "its fields are " + join(known, ", "));
  }
  if (request.filter.empty() || !first_missing_field(request.filter, fields).empty()) return probe.condition;
  selection.filter_applies = true;
  return both_conditions(probe.condition, request.filter);
}

void add_site(const Request& request, const Probe& probe, ProbeSite site, Selection& selection) {
  const bool shows_returns = request.returns && site.is_function_start && !probe.at_return && !site.is_one_hit;
  std::vector<std::string> fields = names_of(site.at_entry);
  const std::vector<std::string> entry_fields = fields;
  const auto aggregates = [&](std::string_view name) { return request.histogram && request.histogram->uses(name); };
  const bool wants_result = shows_returns || (probe.at_return && !probe.raw && probe.values.empty()) ||
                            (site.is_function_start && !includes(fields, "ret") &&
                             (includes(fields_of(probe.condition), "ret") || aggregates("ret")));
  const auto is_result = [](const FetchArgument& a) { return a.shown_name() == "ret" || contains(a.typed, "$retval"); };
  const bool has_result = probe.at_return || shows_returns
                              ? std::any_of(site.at_exit.begin(), site.at_exit.end(), is_result)
                              : includes(names_of(site.at_exit), "ret");
  if (wants_result && !has_result) {
    site.at_exit.push_back({"ret", "$retval:s32"});
    if (site.at_exit_with_result) site.at_exit = *site.at_exit_with_result;
  }
  for (const std::string& name : names_of(site.at_exit)) fields.push_back(name);
  const bool has_own_duration = includes(fields, kDurationField);
  if (site.is_function_start && !has_own_duration) fields.emplace_back(kDurationField);

  const std::string condition = condition_for(request, probe, fields, selection, site.other_fields);
  if (!selection.site_keys.insert(key_of(probe, site, condition)).second) return;

  const bool is_timed =
      (!has_own_duration && includes(fields_of(condition), kDurationField)) ||
      (!has_own_duration && site.is_function_start && aggregates(kDurationField)) ||
      (request.question == Request::Question::count && site.is_function_start && !probe.raw && !probe.at_return);
  const bool needs_exit = probe.at_return || is_timed || shows_returns || !site.at_exit.empty();
  // A return instruction may be shared with other functions, and a user stack is taken where the call begins.
  const bool needs_entry = !probe.at_return || is_timed || !site.at_entry.empty() || !site.exit_instructions.empty() ||
                           (request.user_stack && site.is_user);
  const bool is_pair = needs_entry && needs_exit;

  const auto add = [&](bool is_exit) {
    using Role = ProbeEvent::Role;
    ProbeEvent event{.name = site.name,
                     .typed = probe.typed,
                     .condition = condition,
                     .role = !is_pair  ? Role::hit
                             : is_exit ? Role::exit
                                       : Role::entry,
                     .call = static_cast<uint32_t>(selection.site_keys.size())};
    if (!is_exit) {
      event.is_silent = is_pair && !(shows_returns && first_missing_field(condition, entry_fields).empty());
      event.as_function = site.as_function;
    }
    add_side(probe, site, is_exit, std::move(event), selection);
  };
  // The kernel runs the probe defined last first, and at one place the entry must come before the exit.
  if (needs_exit) add(true);
  if (needs_entry) add(false);
}

}  // namespace zond
