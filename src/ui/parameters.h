#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/error.h"

namespace zond {

// What the page has sent is wrong, and the page shows the error beside this field.
class FieldError : public UsageError {
 public:
  FieldError(std::string field, const std::string& message, std::string hint = {})
      : UsageError(message, std::move(hint)), field_(std::move(field)) {}

  const std::string& field() const { return field_; }

 private:
  std::string field_;
};

constexpr uint64_t kMostRowsAsked = 500;
constexpr uint64_t kWidestScreen = 8192;

// The query string of a request.
class Parameters {
 public:
  Parameters() = default;
  explicit Parameters(std::multimap<std::string, std::string> values) : values_(std::move(values)) {}

  // Trimmed, and empty if it was not given. These throw FieldError for a control character, or for no number.
  std::string text(const std::string& name) const;
  std::vector<std::string> texts(const std::string& name) const;
  uint64_t number(const std::string& name, uint64_t otherwise = 0, uint64_t most = UINT64_MAX) const;
  bool flag(const std::string& name) const { return text(name) == "1"; }

  const std::multimap<std::string, std::string>& all() const { return values_; }

 private:
  std::multimap<std::string, std::string> values_;
};

}  // namespace zond
