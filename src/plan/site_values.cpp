#include "plan/site_values.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"
#include "probe/condition.h"

namespace zond {
namespace {

constexpr size_t kLongestFieldName = 32;

// The name of an argument that is fetched for another's sake. Those that fetch the same are fetched once.
std::string helper_field(std::vector<FetchArgument>& arguments, const std::string& definition) {
  if (definition.empty()) return {};
  for (const FetchArgument& argument : arguments) {
    if (argument.is_helper() && argument.definition == definition) return argument.name;
  }
  arguments.push_back({fmt::format("zond_{}", arguments.size()), definition});
  return arguments.back().name;
}

bool has_argument(const ProbeSite& site, const std::string& name) {
  const auto is_named = [&](const FetchArgument& argument) { return argument.shown_name() == name; };
  return std::any_of(site.at_entry.begin(), site.at_entry.end(), is_named) ||
         std::any_of(site.at_exit.begin(), site.at_exit.end(), is_named);
}

bool has_variable(const SourceScope& scope, const std::string& name) {
  const auto is_named = [&](const Variable& variable) { return variable.name == name; };
  return std::any_of(scope.parameters.begin(), scope.parameters.end(), is_named) ||
         std::any_of(scope.locals.begin(), scope.locals.end(), is_named);
}

}  // namespace

void add_fetch(std::vector<FetchArgument>& arguments, const std::string& name, const Fetch& fetch,
               const std::string& typed) {
  const std::string definition = fetch.operand.empty() ? "" : fetch.operand + ":" + fetch.type;
  if (definition.size() > kLongestKernelName) {
    throw UsageError(fmt::format("'{}' follows too many pointers for the kernel", typed),
                     fmt::format("it comes to {}, and at most {} characters fit", definition, kLongestKernelName));
  }
  ProbeValue value{.name = name, .style = fetch.style};
  for (const std::string& guard : fetch.guards) value.guards.push_back(helper_field(arguments, guard));
  value.is_behind_pointer = fetch.style.kind == ValueStyle::Kind::text && !fetch.guards.empty() &&
                            fetch.operand == "+0(" + fetch.guards.back() + ")";
  value.length_field = helper_field(arguments, fetch.length);
  value.high_field = helper_field(arguments, fetch.high_half);
  const bool is_fit_for_kernel = is_identifier(name) && name.size() <= kLongestFieldName &&
                                 !name.starts_with("common_") && !name.starts_with("__probe_");
  if (!definition.empty()) value.field = is_fit_for_kernel ? name : fmt::format("value_{}", arguments.size());
  arguments.push_back({value.field, definition, typed, value});
}

std::vector<std::string> implied_fields(const Probe& probe) {
  std::vector<std::string> fields =
      probe.condition.empty() ? std::vector<std::string>() : Condition::parse(probe.condition).fields();
  std::erase_if(fields, [&](const std::string& field) {
    const auto is_named = [&](const Value& value) { return value.name == field; };
    return is_universal_field(field) || field == kDurationField || field == "ret" ||
           std::any_of(probe.values.begin(), probe.values.end(), is_named);
  });
  return fields;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != text.npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

std::string replace_numbered_arguments(std::string expression, const Architecture& architecture) {
  constexpr int kMostNumbered = 16;
  ArgumentPlacer placer(architecture);
  std::vector<std::string> places;
  while (places.size() < kMostNumbered) places.push_back(placer.next_integer(architecture.word_size).fetch());
  for (int number = kMostNumbered; number > 0; --number)
    replace_all(expression, fmt::format("$arg{}", number), places[number - 1]);
  return expression;
}

bool follows_result(const Value& value) {
  return root_of(value.expression) == "$retval" && value.expression != "$retval";
}

bool names_source_values(const Probe& probe) {
  const auto is_named = [](const Value& value) { return !value.is_fetch() || follows_result(value); };
  return !probe.raw &&
         (std::any_of(probe.values.begin(), probe.values.end(), is_named) || !implied_fields(probe).empty());
}

std::vector<std::string> add_source_values(const Probe& probe, const SourceScope& scope, const FetchSyntax& as_fetched,
                                           ProbeSite& site) {
  std::vector<std::string> notes;
  const auto add = [&](std::vector<FetchArgument>& side, const std::string& name, const Fetch& fetch,
                       const std::string& typed) {
    add_fetch(side, name, fetch, typed);
    if (!fetch.why_unknown.empty())
      notes.push_back(fmt::format("{} shows as ? in {}: {}", name, scope.function, fetch.why_unknown));
  };
  const auto is_listed = [&](const std::string& name) {
    return std::any_of(probe.values.begin(), probe.values.end(),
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
  for (const std::string& field : implied_fields(probe)) {
    if (!has_argument(site, field) && has_variable(scope, field))
      add(site.at_entry, field, resolve_value(scope, field, ""), "");
  }
  for (const Variable& parameter : scope.parameters) site.other_fields.push_back(parameter.name);

  if (scope.result) {
    site.at_exit_with_result = site.at_exit;
    if (scope.result->type.underlying().info().kind != TypeKind::none) {
      add_fetch(*site.at_exit_with_result, "ret", resolve_parameter(scope, *scope.result), "");
    }
  }
  return notes;
}

}  // namespace zond
