#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace zond {

constexpr size_t kMostTextFields = 64;

struct TextField {
  std::string_view name;
  std::string_view value;          // a part of the text
  std::optional<uint64_t> number;  // if the value is one
};

// Finds the fields in an event's text, from its name on: `a=1 b=two words`, `a: 1, b: 2`, `dev 8,1 ino 12`, system
// calls, and trace-cmd's own layouts for the scheduler's events.
void split_text_fields(std::string_view event_name, std::string_view text, std::vector<TextField>& fields);

}  // namespace zond
