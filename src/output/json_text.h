#pragma once

#include <string>
#include <vector>

#include "base/json_string.h"

// JSON as strings, for results that are written once and not for each event.
namespace zond {

inline std::string json_string(std::string_view text) {
  TextBuffer out;
  put_json_string(out, text);
  return std::string(out.view());
}

inline std::string json_strings(const std::vector<std::string>& texts) {
  std::string array;
  for (const std::string& text : texts) array += (array.empty() ? "" : ",") + json_string(text);
  return "[" + array + "]";
}

}  // namespace zond
