#include "base/json_writer.h"

#include <charconv>

#include "base/unicode.h"

namespace zond {

JsonKey::JsonKey(std::string_view name) : text_(JsonWriter().key(name).text()) {}

JsonWriter& JsonWriter::value(std::string_view text) {
  char* at = begin_value().reserve(6 * text.size() + 2);
  const auto put = [&](std::string_view piece) { at += piece.copy(at, piece.size()); };
  *at++ = '"';
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte >= ' ' && byte < 0x7f) {
      if (byte == '"' || byte == '\\') *at++ = '\\';
      *at++ = text[i];
    } else if (byte == '\n') {
      put("\\n");
    } else if (const auto character = first_character(text.substr(i)); !character) {
      put("\\ufffd");
    } else if (character->is_printable()) {
      put(text.substr(i, character->length));
      i += character->length - 1;
    } else {
      put("\\u");
      for (int shift = 12; shift >= 0; shift -= 4) *at++ = "0123456789abcdef"[character->code >> shift & 15];
      i += character->length - 1;
    }
  }
  *at++ = '"';
  out_.commit(at);
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  char digits[32];
  return raw(std::string_view(digits, std::to_chars(digits, digits + sizeof digits, number).ptr));
}

JsonWriter& JsonWriter::hex(uint64_t number) {
  begin_value().put("\"0x");
  out_.put_hex(number);
  out_.put('"');
  return *this;
}

}  // namespace zond
