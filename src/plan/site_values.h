#pragma once

#include <functional>
#include <string>
#include <vector>

#include "plan/selection.h"
#include "symbols/values/value_resolver.h"

// From the values of a probe to the arguments that the kernel is to fetch at one site.
namespace zond {

// Adds what it takes to show `fetch` under that name. `typed` is the user's word for it.
void add_fetch(std::vector<FetchArgument>& arguments, const std::string& name, const Fetch& fetch,
               const std::string& typed);

// Whether any of the probe's values, or of the fields that its condition names, is a name from the source.
bool names_source_values(const Probe& probe);

// The fields that the probe's condition names, and that neither a value nor every event has.
std::vector<std::string> implied_fields(const Probe& probe);

// Whether the value goes through the result's fields, as `$retval->name` does.
bool follows_result(const Value& value);

// Puts the register or stack slot of each `$argN` in its place, for probes that the kernel gives none.
std::string replace_numbered_arguments(std::string expression, const Architecture& architecture);

void replace_all(std::string& text, std::string_view from, std::string_view to);

// Fills in a site from the names of a scope: values, `$args`, the result, and the variables that only the condition
// names. `as_fetched` gives the argument for a value in the kernel's own syntax. Returns notes on what is unknown.
using FetchSyntax = std::function<void(const Value& value, ProbeSite& site)>;
std::vector<std::string> add_source_values(const Probe& probe, const SourceScope& scope, const FetchSyntax& as_fetched,
                                           ProbeSite& site);

}  // namespace zond
