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

// The eight decimal digits of a value below 10^8, as numbers, the first in the lowest byte. Each step divides all the
// parts at once, by 100 and then by 10, as a multiplication.
uint64_t decimal_digits(uint32_t value) {
  const uint64_t halves = value / 10'000 | uint64_t{value % 10'000} << 32;
  const uint64_t hundreds = halves * 10'486 >> 20 & 0x0000007f0000007f;
  const uint64_t pairs = (halves - 100 * hundreds) << 16 | hundreds;
  const uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
  return (pairs - 10 * tens) << 8 | tens;
}

bool has_control_byte(uint64_t bytes) {
  const uint64_t zero_where_delete = bytes ^ 0x7f * kEveryByte;
  return (((bytes - ' ' * kEveryByte) | (zero_where_delete - kEveryByte)) & ~bytes & 0x80 * kEveryByte) != 0;
}

}  // namespace

void TextBuffer::put_digits(uint32_t value, size_t count) {
  store(reserve(8), (decimal_digits(value) + '0' * kEveryByte) >> 8 * (8 - count), needs_swap(false));
  end_ += count;
}

void TextBuffer::put_unsigned(uint64_t value) {
  constexpr uint32_t kEightDigits = 100'000'000;
  if (value >= kEightDigits) {
    put_unsigned(value / kEightDigits);
    return put_digits(value % kEightDigits, 8);
  }
  const uint64_t digits = decimal_digits(value);
  const size_t zeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
  store(reserve(8), (digits + '0' * kEveryByte) >> 8 * zeros, needs_swap(false));
  end_ += 8 - zeros;
}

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
  // Eight bytes at a time while they are harmless. The last word overlaps the one before.
  for (size_t done = 0; text.size() >= 8; done = std::min(done + 8, text.size() - 8)) {
    const auto word = load<uint64_t>(text.data() + done);
    if (has_control_byte(word)) break;
    store(at + done, word);
    if (done == text.size() - 8) return commit(at + text.size());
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
