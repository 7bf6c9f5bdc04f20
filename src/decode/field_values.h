#pragma once

#include "decode/trace_info.h"

// The fields of a tracepoint, as values like a probe's.
namespace zond {

// Without enumerators.
ProbeValue value_of_field(const Field& field);

// What the event shows, even if it is displayed by its format.
std::vector<ProbeValue> all_values_of(const ProbeEvent& probe, const EventFormat& format);

// Those of its fields whose numbers its print format has names for.
std::vector<ProbeValue> fields_with_names(const EventFormat& format, const TraceInfo& info);

}  // namespace zond
