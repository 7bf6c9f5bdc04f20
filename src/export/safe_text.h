#pragma once

#include <string>
#include <string_view>

namespace zond {

// Valid UTF-8 on one line: control characters, and bytes that are not UTF-8, become \xNN.
std::string plain_text(std::string_view text);

// The same, for the content or an attribute of an HTML or XML element.
std::string markup_text(std::string_view text);

}  // namespace zond
