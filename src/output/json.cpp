#include "output/json.h"

namespace zond {

size_t utf8_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t length = lead >= 0xf5 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc2 ? 2 : 0;
  if (length == 0 || length > text.size()) return 0;
  uint32_t code = lead & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  const bool is_overlong = code < (length == 4 ? 0x10000U : length == 3 ? 0x800U : 0x80U);
  return is_overlong || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0 : length;
}

void put_json_string(TextBuffer& out, std::string_view text) {
  char* at = out.reserve(6 * text.size() + 2);
  const auto put = [&](std::string_view piece) { at += piece.copy(at, piece.size()); };
  *at++ = '"';
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte >= ' ' && byte < 0x7f) {
      if (byte == '"' || byte == '\\') *at++ = '\\';
      *at++ = text[i];
    } else if (byte == '\n') {
      put("\\n");
    } else if (byte < 0x80) {
      put("\\u00");
      *at++ = "0123456789abcdef"[byte >> 4];
      *at++ = "0123456789abcdef"[byte & 15];
    } else if (const size_t length = utf8_length(text.substr(i))) {
      put(text.substr(i, length));
      i += length - 1;
    } else {
      put("\\ufffd");
    }
  }
  *at++ = '"';
  out.commit(at);
}

}  // namespace zond
