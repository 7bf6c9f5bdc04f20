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
  for (const FetchArgument& argument : arguments) names.push_back(argument.name);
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

}  // namespace

std::string condition_for(const Request& request, const Probe& probe, const std::vector<std::string>& fields,
                          Selection& selection) {
  if (const std::string missing = first_missing_field(probe.condition, fields); !missing.empty()) {
    NearMatches near(missing);
    for (const std::string& field : fields) near.consider(field);
    std::vector<std::string> known = fields;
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
  const bool shows_returns = request.returns && site.is_function_start && !probe.at_return;
  std::vector<std::string> fields = names_of(site.at_entry);
  const std::vector<std::string> entry_fields = fields;
  const bool wants_result =
      shows_returns || (probe.at_return && !probe.raw && probe.values.empty()) ||
      (site.is_function_start && !includes(fields, "ret") && includes(fields_of(probe.condition), "ret"));
  const auto is_result = [](const FetchArgument& a) { return a.name == "ret" || contains(a.typed, "$retval"); };
  const bool has_result = probe.at_return || shows_returns
                              ? std::any_of(site.at_exit.begin(), site.at_exit.end(), is_result)
                              : includes(names_of(site.at_exit), "ret");
  if (wants_result && !has_result) site.at_exit.push_back({"ret", "$retval:s32"});
  for (const FetchArgument& argument : site.at_exit) fields.push_back(argument.name);
  const bool has_own_duration = includes(fields, kDurationField);
  if (site.is_function_start && !has_own_duration) fields.emplace_back(kDurationField);

  const std::string condition = condition_for(request, probe, fields, selection);
  if (!selection.site_keys.insert(key_of(probe, site, condition)).second) return;

  const bool is_timed =
      (!has_own_duration && includes(fields_of(condition), kDurationField)) ||
      (request.question == Request::Question::count && site.is_function_start && !probe.raw && !probe.at_return);
  const bool needs_exit = probe.at_return || is_timed || !site.at_exit.empty();
  const bool needs_entry = !probe.at_return || is_timed || !site.at_entry.empty();
  const bool is_pair = needs_entry && needs_exit;

  const auto add = [&](bool at_return, std::vector<FetchArgument> arguments) {
    using Role = ProbeEvent::Role;
    ProbeEvent event{.event = new_event_name(site.name, is_pair && at_return ? "_return" : "", selection),
                     .name = site.name,
                     .typed = probe.typed,
                     .condition = condition,
                     .role = !is_pair    ? Role::hit
                             : at_return ? Role::exit
                                         : Role::entry,
                     .call = static_cast<uint32_t>(selection.site_keys.size())};
    if (!at_return) {
      event.is_silent = is_pair && !(shows_returns && first_missing_field(condition, entry_fields).empty());
      event.as_function = site.as_function;
    }
    selection.dynamic_probes.push_back({.event = std::move(event),
                                        .place = site.place,
                                        .at_return = at_return,
                                        .max_active = probe.raw ? probe.raw->max_active : std::nullopt,
                                        .arguments = std::move(arguments),
                                        .is_optional = site.is_optional,
                                        .refusal_hint = site.refusal_hint});
  };
  // The kernel runs the probe defined last first, and the entry must see the return address before it is replaced.
  if (needs_exit) add(true, site.at_exit);
  if (needs_entry) add(false, site.at_entry);
}

}  // namespace zond
