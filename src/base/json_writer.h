#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text_buffer.h"

namespace zond {

// Writes nested JSON, and keeps track of the commas.
class JsonWriter {
 public:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  JsonWriter& key(std::string_view name);

  // A value that is already JSON.
  JsonWriter& raw(std::string_view json);

  JsonWriter& value(std::string_view text);
  JsonWriter& value(double number);
  JsonWriter& value(std::integral auto number) {
    if constexpr (std::same_as<decltype(number), bool>) return raw(number ? "true" : "false");
    raw("");
    std::is_signed_v<decltype(number)> ? out_.put_signed(number) : out_.put_unsigned(number);
    return *this;
  }
  template <typename T>
  JsonWriter& value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : raw("null");
  }
  template <typename T>
  JsonWriter& value(const std::vector<T>& all) {
    open('[');
    for (const T& each : all) value(each);
    return close(']');
  }

  JsonWriter& member(std::string_view name, const auto& content) { return key(name).value(content); }

  std::string text() const { return std::string(out_.view()); }

 private:
  TextBuffer out_;
  bool needs_comma_ = false;
};

}  // namespace zond
