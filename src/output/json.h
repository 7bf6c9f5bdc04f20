#pragma once

#include <string_view>

#include "base/text_buffer.h"

namespace zond {

// The length of the UTF-8 sequence of several bytes at the start of `text`, or 0 if it is not valid.
size_t utf8_length(std::string_view text);

// In quotes. A byte that is not part of valid UTF-8 becomes U+FFFD, so that every reader takes the line.
void put_json_string(TextBuffer& out, std::string_view text);

}  // namespace zond
