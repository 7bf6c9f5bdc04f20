#include "decode/print/kernel_printf.h"

#include <algorithm>
#include <utility>

#include "base/digits.h"
#include "base/strings.h"

namespace zond {
namespace {

int take_width(std::string_view& format) {
  int value = 0;
  for (; !format.empty() && is_digit(format.front()); format.remove_prefix(1))
    value = std::min(10 * value + (format.front() - '0'), Conversion::kWidest);
  return value;
}

bool take_flag(std::string_view& format, Conversion& conversion) {
  switch (format.empty() ? '\0' : format.front()) {
    case '-': conversion.left = true; break;
    case '0': conversion.zero = true; break;
    case '+': conversion.plus = true; break;
    case ' ': conversion.space = true; break;
    case '#': conversion.alternate = true; break;
    default: return false;
  }
  format.remove_prefix(1);
  return true;
}

uint8_t take_argument_size(std::string_view& format, uint32_t long_size) {
  if (take_prefix(format, "ll") || take_prefix(format, "L")) return 8;
  if (take_prefix(format, "hh")) return 1;
  if (take_prefix(format, "h")) return 2;
  if (take_prefix(format, "l") || take_prefix(format, "z") || take_prefix(format, "Z") || take_prefix(format, "t"))
    return long_size;
  return 4;
}

}  // namespace

void Conversion::set_width(int64_t argument) {
  argument = static_cast<int32_t>(argument);
  left = left || argument < 0;
  width = static_cast<int>(std::min<int64_t>(argument < 0 ? -argument : argument, kWidest));
}

void Conversion::set_precision(int64_t argument) {
  precision = std::clamp(static_cast<int32_t>(argument), 0, type == 's' ? INT16_MAX : kWidest);
}

bool Conversion::dereferences() const {
  return type == 'p' && !extension.empty() && !contains("SsFfBxKe", extension.substr(0, 1));
}

std::optional<Conversion> take_conversion(std::string_view& format, uint32_t long_size) {
  Conversion conversion;
  while (take_flag(format, conversion)) continue;
  conversion.takes_width = take_prefix(format, "*");
  if (!format.empty() && is_digit(format.front())) conversion.width = take_width(format);
  if (take_prefix(format, ".")) {
    conversion.takes_precision = take_prefix(format, "*");
    if (!format.empty() && is_digit(format.front())) conversion.precision = take_width(format);
  }
  conversion.size = take_argument_size(format, long_size);
  if (format.empty() || !contains("diuxXocsp", format.substr(0, 1))) return std::nullopt;
  conversion.type = format.front() == 'i' ? 'd' : format.front();
  format.remove_prefix(1);

  if (conversion.type == 'c') conversion.size = 1;
  if (conversion.type == 'p') {
    conversion.size = long_size;
    size_t length = 0;
    while (length < format.size() && is_identifier_char(format[length]) && format[length] != '_') ++length;
    conversion.extension = format.substr(0, length);
    format.remove_prefix(length);
  }
  return conversion;
}

void put_integer(TextBuffer& out, const Conversion& conversion, uint64_t value) {
  if (conversion.type == 'c') {
    const size_t start = out.size();
    const char letter = static_cast<char>(value);
    out.put_printable({&letter, 1});
    return pad_to_width(out, conversion, start);
  }

  std::string_view prefix;
  if (conversion.type == 'd') {
    const int64_t number = sign_extend(value, conversion.size);
    value = number < 0 ? 0 - static_cast<uint64_t>(number) : number;
    prefix = number < 0 ? "-" : conversion.plus ? "+" : conversion.space ? " " : "";
  } else {
    value = low_bytes(value, conversion.size);
    // Unlike C, the kernel writes 0x before a zero too.
    if (conversion.alternate && (conversion.type | 32) == 'x') prefix = conversion.type == 'x' ? "0x" : "0X";
    if (conversion.alternate && conversion.type == 'o' && value != 0) prefix = "0";
  }

  char digits[kDigitsRoom];
  char* end = (conversion.type | 32) == 'x' ? write_hex(digits, value)
              : conversion.type == 'o'      ? std::to_chars(digits, std::end(digits), value, 8).ptr
                                            : write_unsigned(digits, value);
  if (conversion.type == 'X') std::transform(digits, end, digits, [](char c) { return c >= 'a' ? c - 32 : c; });
  const int count = static_cast<int>(end - digits);
  int zeros = std::max(conversion.precision - count, 0);
  int spaces = std::max(conversion.width - count - zeros - static_cast<int>(prefix.size()), 0);
  if (conversion.zero && !conversion.left) zeros += std::exchange(spaces, 0);

  if (spaces != 0 && !conversion.left) out.fill(' ', spaces);
  char* at = out.reserve(2 + zeros + sizeof digits);
  for (const char c : prefix) *at++ = c;
  if (zeros != 0) at = std::fill_n(at, zeros, '0');
  std::memcpy(at, digits, sizeof digits);
  out.commit(at + count);
  if (spaces != 0 && conversion.left) out.fill(' ', spaces);
}

void pad_to_width(TextBuffer& out, const Conversion& conversion, size_t start) {
  if (conversion.width <= 0) return;
  if (conversion.left) return out.pad_right(start, conversion.width);
  out.pad_left(start, conversion.width);
}

void put_format_text(TextBuffer& out, std::string_view text) {
  for (size_t end = text.find('\n'); end != text.npos; end = text.find('\n')) out.put_line(take_until(text, '\n'));
  out.put_printable(text);
}

}  // namespace zond
