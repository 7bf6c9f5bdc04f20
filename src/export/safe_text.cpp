#include "export/safe_text.h"

#include <fmt/core.h>

#include "output/json.h"

namespace zond {

std::string plain_text(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    size_t length = byte >= 0x80 ? utf8_length(text) : byte >= ' ' && byte != 0x7f ? 1 : 0;
    if (text.starts_with("\uFFFE") || text.starts_with("\uFFFF")) length = 0;  // XML has no such characters.
    length > 0 ? plain.append(text.substr(0, length)) : plain.append(fmt::format("\\x{:02x}", byte));
    text.remove_prefix(length > 0 ? length : 1);
  }
  return plain;
}

std::string markup_text(std::string_view text) {
  std::string markup;
  for (const char c : plain_text(text)) {
    switch (c) {
      case '&': markup += "&amp;"; break;
      case '<': markup += "&lt;"; break;
      case '>': markup += "&gt;"; break;
      case '"': markup += "&quot;"; break;
      default: markup += c;
    }
  }
  return markup;
}

}  // namespace zond
