#include "export/safe_text.h"

#include "base/unicode.h"

namespace zond {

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
