#include "ui/parameters.h"

#include <algorithm>

#include "base/strings.h"

namespace zond {

std::vector<std::string> Parameters::texts(const std::string& name) const {
  std::vector<std::string> all;
  for (auto [at, end] = values_.equal_range(name); at != end; ++at) {
    const std::string_view value = trim(at->second);
    if (std::ranges::any_of(value, [](unsigned char c) { return c < ' '; }))
      throw FieldError(name, "control characters are not allowed");
    if (!value.empty()) all.emplace_back(value);
  }
  return all;
}

std::string Parameters::text(const std::string& name) const {
  const std::vector<std::string> all = texts(name);
  return all.empty() ? "" : all.front();
}

uint64_t Parameters::number(const std::string& name, uint64_t otherwise, uint64_t most) const {
  const std::string digits = text(name);
  const std::optional<uint64_t> value = digits.empty() ? otherwise : parse_number(digits);
  if (!value) throw FieldError(name, "expected a whole number, not '" + digits + "'");
  return std::min(*value, most);
}

}  // namespace zond
