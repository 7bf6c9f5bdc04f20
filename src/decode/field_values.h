#pragma once

#include "decode/trace_info.h"

// The fields of a tracepoint, as values like a probe's.
namespace zond {

// Without enumerators.
ProbeValue value_of_field(const Field& field);

// What the event shows, even if it is displayed by its format.
std::vector<ProbeValue> all_values_of(const ProbeEvent& probe, const EventFormat& format);

// Those of its fields that its print format makes readable: numbers that have names, and addresses.
bool may_have_named_fields(std::string_view print_format);
std::vector<ProbeValue> fields_with_names(const EventFormat& format, const TraceInfo& info);

}  // namespace zond
