#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace zond {

// A type of the probe language that zond makes readable itself, where the kernel's own only say what to fetch.
struct ValueType {
  static constexpr uint32_t kMostBytes = 256;
  static constexpr uint32_t kMostStrings = 16;

  enum class Takes : uint8_t { number, bytes, path, strings };

  std::string_view form;  // as decode/forms names it; empty for plain text
  Takes takes = Takes::number;
  uint32_t size = 0;   // in bytes, or in strings; 0 for a number of its own width
  std::string length;  // the value that says how many of the bytes count

  // Nothing for one of the kernel's types.
  static std::optional<ValueType> of(std::string_view type);

  // Empty unless it looks like one of these, and is none.
  static std::string problem_with(std::string_view type);
};

}  // namespace zond
