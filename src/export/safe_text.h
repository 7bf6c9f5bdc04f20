#pragma once

#include <string>
#include <string_view>

namespace zond {

// As plain_text(), for the content or an attribute of an HTML or XML element.
std::string markup_text(std::string_view text);

}  // namespace zond
