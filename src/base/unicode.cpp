#include "base/unicode.h"

#include "base/text_buffer.h"

namespace zond {

bool Character::is_printable() const {
  const auto is_in = [&](uint32_t first, uint32_t last) { return code >= first && code <= last; };
  return code >= ' ' && !is_in(0x7f, 0x9f) && !is_in(0x2028, 0x202e) && !is_in(0x2066, 0x2069) &&
         !is_in(0xfffe, 0xffff);
}

std::optional<Character> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return Character{lead, 1};
  const size_t length = lead >= 0xf5 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc2 ? 2 : 0;
  if (length == 0 || length > text.size()) return std::nullopt;
  uint32_t code = lead & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return std::nullopt;
    code = code << 6 | (text[i] & 0x3f);
  }
  const bool is_overlong = code < (length == 4 ? 0x10000U : length == 3 ? 0x800U : 0x80U);
  if (is_overlong || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return std::nullopt;
  return Character{code, length};
}

std::string plain_text(std::string_view text) {
  TextBuffer plain;
  plain.put_printable(text);
  return std::string(plain.view());
}

}  // namespace zond
