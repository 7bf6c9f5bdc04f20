#pragma once

#include <functional>

#include "probe/probe.h"
#include "resolve/site.h"
#include "symbols/values/value_resolver.h"

// From the values of a probe to the arguments that the kernel is to fetch at one site.
namespace zond {

// Adds what it takes to show `fetch` under that name. `typed` is the user's word for it.
void add_fetch(std::vector<FetchArgument>& arguments, const std::string& name, const Fetch& fetch,
               const std::string& typed);

// The same for what --decode is to show in the place of the value `decoded`. Returns the new value.
ProbeValue& add_decoding(std::vector<FetchArgument>& arguments, const std::string& decoded, const Fetch& fetch);

// The name of an argument that is fetched for another's sake. Those that fetch the same are fetched once.
std::string helper_field(std::vector<FetchArgument>& arguments, const Operand& operand, const std::string& type = {});

// The names that a condition or a key may use.
std::vector<std::string> names_of(const std::vector<FetchArgument>& arguments);

// Whether any of the probe's values, or of the fields that its condition names, is a name from the source.
bool names_source_values(const Probe& probe);

// The fields that the probe's condition names, and that neither a value nor every event has.
std::vector<std::string> implied_fields(const Probe& probe);

// Whether the value is a name from the source, or goes through the result's fields as `$retval->name` does.
bool is_from_source(const Value& value);

// Puts the argument's register or stack slot in the place of `$argN`, for probes that the kernel gives none.
Operand with_argument_placed(const Operand& operand, const Architecture& architecture);

// Fills in a site from the names of a scope: values, `$args`, the result, and the variables that only the condition
// or the verb names. `as_fetched` adds a value that the user has spelt as an operand. Returns notes on what is unknown.
using AddOperand = std::function<void(const Value& value, Site& site)>;
std::vector<std::string> add_source_values(const Probe& probe, const SourceScope& scope, const AddOperand& as_fetched,
                                           Site& site);

}  // namespace zond
