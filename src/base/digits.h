#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/bytes.h"

// Numbers as text, eight digits at a time. Each returns the end of its text, and may write kDigitsRoom bytes.
namespace zond {

constexpr size_t kDigitsRoom = 32;
constexpr uint64_t kEveryByte = 0x0101010101010101;

// The eight digits of a value below 10^8, as numbers, the first in the lowest byte. Each step divides all the parts
// at once, by 100 and then by 10, as a multiplication.
constexpr uint64_t decimal_digits(uint32_t value) {
  const uint64_t halves = value / 10'000 | uint64_t{value % 10'000} << 32;
  const uint64_t hundreds = halves * 10'486 >> 20 & 0x0000007f0000007f;
  const uint64_t pairs = (halves - 100 * hundreds) << 16 | hundreds;
  const uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
  return (pairs - 10 * tens) << 8 | tens;
}

// Exactly `count` digits, at most 8.
inline char* write_digits(char* at, uint32_t value, size_t count) {
  store(at, (decimal_digits(value) + '0' * kEveryByte) >> 8 * (8 - count), needs_swap(false));
  return at + count;
}

// Of a value below 1000. It is for the decimals that every line of a trace has, where a table is quicker still.
inline char* write_three_digits(char* at, uint32_t value) {
  static constexpr auto kTexts = [] {
    std::array<std::array<char, 4>, 1000> texts{};
    for (int i = 0; i < 1000; ++i) texts[i] = {char('0' + i / 100), char('0' + i / 10 % 10), char('0' + i % 10)};
    return texts;
  }();
  std::memcpy(at, kTexts[value].data(), 4);
  return at + 3;
}

inline char* write_unsigned(char* at, uint64_t value) {
  constexpr uint32_t kEightDigits = 100'000'000;
  if (value < 10) {
    *at = static_cast<char>('0' + value);
    return at + 1;
  }
  if (value >= kEightDigits) return write_digits(write_unsigned(at, value / kEightDigits), value % kEightDigits, 8);
  const uint64_t digits = decimal_digits(value);
  const size_t zeros = std::countr_zero(digits) / 8;
  store(at, (digits + '0' * kEveryByte) >> 8 * zeros, needs_swap(false));
  return at + 8 - zeros;
}

inline char* write_signed(char* at, int64_t value) {
  *at = '-';
  return value < 0 ? write_unsigned(at + 1, 0 - static_cast<uint64_t>(value)) : write_unsigned(at, value);
}

// Spreads the eight nibbles over eight bytes, and makes digits of them all at once.
constexpr uint64_t hex_digits(uint32_t value) {
  uint64_t nibbles = value;
  nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
  nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
  nibbles = (nibbles | nibbles << 4) & 0x0f0f0f0f0f0f0f0f;
  const uint64_t letters = (nibbles + 6 * kEveryByte) >> 4 & kEveryByte;
  return nibbles + '0' * kEveryByte + ('a' - '0' - 10) * letters;
}

inline char* write_hex(char* at, uint64_t value, size_t least_digits = 1) {
  const size_t digits = std::max<size_t>((std::bit_width(value | 1) + 3) / 4, least_digits);
  value <<= 64 - 4 * digits;
  store(at, hex_digits(value >> 32), needs_swap(true));
  if (digits > 8) store(at + 8, hex_digits(static_cast<uint32_t>(value)), needs_swap(true));
  return at + digits;
}

}  // namespace zond
