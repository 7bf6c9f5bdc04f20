#include "probe/span_keys.h"

#include "base/error.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "probe/condition.h"

namespace zond {

bool is_key_of_task(std::string_view key) { return key == "tid" || key == "pid" || key == "cpu" || key == "comm"; }

std::string name_in_span(const std::string& end_field, const std::vector<std::string>& start_fields) {
  return includes(start_fields, end_field) ? "end_" + end_field : end_field;
}

std::vector<std::string> fields_of_span(const std::vector<std::string>& start_fields,
                                        const std::vector<std::string>& end_fields,
                                        const std::vector<std::string>& keys) {
  std::vector<std::string> fields = start_fields;
  for (const std::string& field : end_fields) {
    if (!includes(keys, field)) fields.push_back(name_in_span(field, start_fields));
  }
  fields.emplace_back(kDurationField);
  return fields;
}

void require_keys(const std::vector<std::string>& keys, const std::string& side,
                  const std::vector<std::string>& fields) {
  for (const std::string& key : keys) {
    if (includes(fields, key) || is_key_of_task(key)) continue;
    NearMatches near(key);
    for (const std::string& field : fields) near.consider(field);
    throw UsageError(
        side + " has no field '" + key + "' to be the span's key",
        near.question("give a value that name, as in " + key + "=" + (fields.empty() ? "$arg1" : fields[0])));
  }
}

}  // namespace zond
