#pragma once

#include <string_view>

#include "base/text_buffer.h"

namespace zond {

// In quotes. A byte that is not part of valid UTF-8 becomes U+FFFD, so that every reader takes the line.
void put_json_string(TextBuffer& out, std::string_view text);

}  // namespace zond
