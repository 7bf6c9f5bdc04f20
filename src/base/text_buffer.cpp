#include "base/text_buffer.h"

#include <algorithm>

#include "base/bytes.h"

namespace zond {
namespace {

constexpr uint64_t kEveryByte = 0x0101010101010101;

// Spreads the eight nibbles over eight bytes, and makes digits of them all at once.
void store_hex_digits(char* at, uint32_t value) {
  uint64_t nibbles = value;
  nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
  nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
  nibbles = (nibbles | nibbles << 4) & 0x0f0f0f0f0f0f0f0f;
  const uint64_t letters = (nibbles + 6 * kEveryByte) >> 4 & kEveryByte;
  store(at, nibbles + '0' * kEveryByte + ('a' - '0' - 10) * letters, needs_swap(true));
}

bool has_control_byte(uint64_t bytes) {
  const uint64_t zero_where_delete = bytes ^ 0x7f * kEveryByte;
  return (((bytes - ' ' * kEveryByte) | (zero_where_delete - kEveryByte)) & ~bytes & 0x80 * kEveryByte) != 0;
}

}  // namespace

void TextBuffer::put_hex(uint64_t value, size_t least_digits) {
  const size_t digits = std::max<size_t>((std::bit_width(value | 1) + 3) / 4, least_digits);
  value <<= 64 - 4 * digits;
  char* at = reserve(16);
  store_hex_digits(at, value >> 32);
  store_hex_digits(at + 8, static_cast<uint32_t>(value));
  end_ = at + digits;
}

void TextBuffer::put_unsigned(uint64_t value, size_t width, char padding) {
  const size_t start = size();
  put_unsigned(value);
  pad_left(start, width, padding);
}

void TextBuffer::pad_left(size_t start, size_t width, char padding) {
  const size_t length = size() - start;
  if (length >= width) return;
  const size_t missing = width - length;
  char* text = reserve(missing) - length;
  std::memmove(text + missing, text, length);
  std::memset(text, padding, missing);
  end_ += missing;
}

void TextBuffer::put_printable(std::string_view text) {
  char* at = reserve(4 * text.size());
  for (; text.size() >= 8 && !has_control_byte(load<uint64_t>(text.data())); text.remove_prefix(8), at += 8) {
    std::memcpy(at, text.data(), 8);
  }
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte >= ' ' && byte != 0x7f) || c == '\t') {
      *at++ = c;
      continue;
    }
    *at++ = '\\';
    *at++ = 'x';
    *at++ = "0123456789abcdef"[byte >> 4];
    *at++ = "0123456789abcdef"[byte & 15];
  }
  end_ = at;
}

void TextBuffer::grow(size_t count) {
  const size_t used = size();
  const size_t capacity = std::max<size_t>(256, 2 * (used + count));
  auto grown = std::make_unique_for_overwrite<char[]>(capacity);
  view().copy(grown.get(), used);
  data_ = std::move(grown);
  end_ = data_.get() + used;
  limit_ = data_.get() + capacity;
}

}  // namespace zond
