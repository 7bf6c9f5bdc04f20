#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace zond {

struct Character {
  uint32_t code = 0;
  size_t length = 0;  // in bytes

  // Not a control character, nor one that ends a line or reorders it, nor one that XML lacks.
  bool is_printable() const;
};

// The first of a text that is not empty. Nothing if it does not start with valid UTF-8.
std::optional<Character> first_character(std::string_view text);

// Valid UTF-8 on one line, as TextBuffer::put_printable writes it: every other byte becomes \xNN.
std::string plain_text(std::string_view text);

}  // namespace zond
