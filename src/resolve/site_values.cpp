#include "resolve/site_values.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "base/strings.h"
#include "probe/condition.h"

namespace zond {
namespace {

constexpr size_t kLongestFieldName = 32;

std::string unused_name(const std::vector<FetchArgument>& arguments, std::string_view stem) {
  for (size_t number = arguments.size();; ++number) {
    std::string name = fmt::format("{}_{}", stem, number);
    if (std::ranges::find(arguments, name, &FetchArgument::name) == arguments.end()) return name;
  }
}

bool has_argument(const Site& site, const std::string& name) {
  const auto is_named = [&](const FetchArgument& argument) { return argument.shown_name() == name; };
  return std::ranges::any_of(site.at_entry, is_named) || std::ranges::any_of(site.at_exit, is_named);
}

bool has_variable(const SourceScope& scope, const std::string& name) {
  const auto is_named = [&](const Variable& variable) { return variable.name == name; };
  return std::ranges::any_of(scope.parameters, is_named) || std::ranges::any_of(scope.locals, is_named);
}

}  // namespace

std::string helper_field(std::vector<FetchArgument>& arguments, const Operand& operand, const std::string& type) {
  if (operand.empty()) return {};
  for (const FetchArgument& argument : arguments) {
    if (argument.is_helper() && argument.operand == operand && argument.type == type) return argument.name;
  }
  arguments.push_back({unused_name(arguments, "zond"), operand, type});
  return arguments.back().name;
}

std::vector<std::string> names_of(const std::vector<FetchArgument>& arguments) {
  std::vector<std::string> names;
  names.reserve(arguments.size());
  for (const FetchArgument& argument : arguments) {
    if (!argument.is_helper() && !argument.is_decoding()) names.push_back(argument.shown_name());
  }
  return names;
}

void add_fetch(std::vector<FetchArgument>& arguments, const std::string& name, const Fetch& fetch,
               const std::string& typed) {
  ProbeValue value{.name = name, .style = fetch.style, .form = {fetch.form}};
  for (const Operand& guard : fetch.guards) value.guards.push_back(helper_field(arguments, guard));
  value.is_behind_pointer = fetch.style.kind == ValueStyle::Kind::text && !fetch.guards.empty() &&
                            fetch.operand == fetch.guards.back().load(0);
  value.length_field = helper_field(arguments, fetch.length);
  value.high_field = helper_field(arguments, fetch.high_half);
  for (const Fetch& part : fetch.parts) value.form.parts.push_back(helper_field(arguments, part.operand, part.type));
  const bool is_fit_for_kernel = is_identifier(name) && name.size() <= kLongestFieldName &&
                                 !name.starts_with("common_") && !name.starts_with("__probe_");
  if (!fetch.operand.empty()) value.field = is_fit_for_kernel ? name : unused_name(arguments, "value");
  arguments.push_back({value.field, fetch.operand, fetch.type, typed, value, fetch.length_name, fetch.decoded});
}

ProbeValue& add_decoding(std::vector<FetchArgument>& arguments, const std::string& decoded, const Fetch& fetch) {
  add_fetch(arguments, "zond_of_" + decoded, fetch, decoded);
  ProbeValue& value = *arguments.back().value;
  value.form.decodes = decoded;
  return value;
}

std::vector<std::string> implied_fields(const Probe& probe) {
  std::vector<std::string> fields = fields_in(probe.condition);
  std::erase_if(fields, [&](const std::string& field) {
    const auto is_named = [&](const Value& value) { return value.name == field; };
    return is_universal_field(field) || field == kDurationField || field == "ret" ||
           std::ranges::any_of(probe.values, is_named);
  });
  return fields;
}

Operand with_argument_placed(const Operand& operand, const Architecture& architecture) {
  constexpr uint64_t kMostNumbered = 16;
  if (operand.base != Operand::Base::argument || operand.number == 0 || operand.number > kMostNumbered) return operand;
  ArgumentPlacer placer(architecture);
  for (uint64_t earlier = 1; earlier < operand.number; ++earlier) placer.next_integer(architecture.word_size);
  return operand.based_on(placer.next_integer(architecture.word_size).fetch());
}

bool is_from_source(const Value& value) {
  return !value.is_fetch() || (root_of(value.expression) == "$retval" && value.expression != "$retval");
}

bool names_source_values(const Probe& probe) {
  return !probe.raw && (std::ranges::any_of(probe.values, is_from_source) || !implied_fields(probe).empty());
}

std::vector<std::string> add_source_values(const Probe& probe, const SourceScope& scope, const AddOperand& as_fetched,
                                           Site& site) {
  std::vector<std::string> notes;
  const auto add = [&](std::vector<FetchArgument>& side, const std::string& name, const Fetch& fetch,
                       const std::string& typed) {
    add_fetch(side, name, fetch, typed);
    if (!fetch.why_unknown.empty())
      notes.push_back(fmt::format("{} shows as ? in {}: {}", name, scope.function, fetch.why_unknown));
  };
  const auto is_listed = [&](const std::string& name) {
    return std::ranges::any_of(probe.values,
                               [&](const Value& value) { return value.name == name && value.expression != "$args"; });
  };

  for (const Value& value : probe.values) {
    const bool is_result = root_of(value.expression) == "$retval";
    if (value.expression == "$args") {
      for (size_t i = 0; i < scope.parameters.size(); ++i) {
        const Variable& parameter = scope.parameters[i];
        const std::string name = parameter.name.empty() ? fmt::format("arg{}", i + 1) : parameter.name;
        if (!is_listed(name) && !has_argument(site, name))
          add(site.at_entry, name, resolve_parameter(scope, parameter), value.typed);
      }
    } else if (is_result ? scope.result.has_value() : !value.is_fetch()) {
      add(is_result ? site.at_exit : site.at_entry, value.name, resolve_value(scope, value.expression, value.type),
          value.typed);
    } else {
      as_fetched(value, site);
    }
  }
  std::vector<std::string> unlisted = implied_fields(probe);
  unlisted.insert(unlisted.end(), probe.wanted.begin(), probe.wanted.end());
  for (const std::string& field : unlisted) {
    if (!has_argument(site, field) && has_variable(scope, field))
      add(site.at_entry, field, resolve_value(scope, field, ""), "");
  }
  for (const Variable& parameter : scope.parameters) site.other_fields.push_back(parameter.name);

  if (scope.result) {
    site.at_exit_with_result = site.at_exit;
    if (scope.result->type.underlying().info().kind != TypeKind::none)
      add_fetch(*site.at_exit_with_result, "ret", resolve_parameter(scope, *scope.result), "");
  }
  return notes;
}

}  // namespace zond
