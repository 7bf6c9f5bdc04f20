#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace zond {

// Raw bytes that somebody else owns.
using ByteView = std::string_view;

// Whether data in that byte order must be swapped to be read on this machine.
constexpr bool needs_swap(bool big_endian) { return big_endian != (std::endian::native == std::endian::big); }

template <typename T>
constexpr T swap_bytes(T value) {
  if constexpr (sizeof(T) == 2) return __builtin_bswap16(value);
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(value);
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(value);
  return value;
}

template <typename T>
T load(const char* at, bool swap = false) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return swap ? swap_bytes(value) : value;
}

template <typename T>
void store(char* at, T value, bool swap = false) {
  if (swap) value = swap_bytes(value);
  std::memcpy(at, &value, sizeof value);
}

// An integer of 1, 2, 4 or 8 bytes; 0 for any other size.
inline uint64_t load_unsigned(const char* at, size_t size, bool swap) {
  switch (size) {
    case 8: return load<uint64_t>(at, swap);
    case 4: return load<uint32_t>(at, swap);
    case 2: return load<uint16_t>(at, swap);
    case 1: return load<uint8_t>(at);
    default: return 0;
  }
}

constexpr uint64_t low_bytes(uint64_t value, size_t size) {
  return size >= 8 ? value : value & ((uint64_t{1} << 8 * size) - 1);
}

constexpr int64_t sign_extend(uint64_t value, size_t size) {
  if (size == 0 || size >= 8) return static_cast<int64_t>(value);
  const size_t shift = 64 - 8 * size;
  return static_cast<int64_t>(value << shift) >> shift;
}

}  // namespace zond
