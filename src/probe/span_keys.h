#pragma once

#include <string>
#include <vector>

#include "probe/probe.h"

namespace zond {

// Whether every hit has such a key, so that a side needs no field for it.
bool is_key_of_task(std::string_view key);

// The names of a span's fields, from those of its sides.
std::string name_in_span(const std::string& end_field, const std::vector<std::string>& start_fields);
std::vector<std::string> fields_of_span(const std::vector<std::string>& start_fields,
                                        const std::vector<std::string>& end_fields,
                                        const std::vector<std::string>& keys);

// Throws UsageError for a key that is not among the fields of that side.
void require_keys(const std::vector<std::string>& keys, const std::string& side,
                  const std::vector<std::string>& fields);

}  // namespace zond
