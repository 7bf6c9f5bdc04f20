// The forms of %p that print what the pointer points at: Documentation/core-api/printk-formats.rst.
#include <algorithm>
#include <array>

#include "base/strings.h"
#include "decode/print/kernel_printf.h"

namespace zond {
namespace {

uint8_t byte_at(ByteView memory, size_t index) { return static_cast<uint8_t>(memory[index]); }
uint16_t network_short(ByteView memory, size_t offset) { return load<uint16_t>(&memory[offset], needs_swap(true)); }

void put_ipv4(TextBuffer& out, ByteView address, bool reversed = false, size_t digits = 0) {
  for (size_t i = 0; i < 4; ++i) {
    if (i != 0) out.put('.');
    out.put_unsigned(byte_at(address, reversed ? 3 - i : i), digits, '0');
  }
}

void put_full_ipv6(TextBuffer& out, ByteView address, bool with_colons) {
  for (size_t i = 0; i < 16; i += 2) {
    if (i != 0 && with_colons) out.put(':');
    put_hex_bytes(out, address.substr(i, 2), 0);
  }
}

// RFC 5952, with a dotted tail for IPv4-mapped and ISATAP addresses.
void put_short_ipv6(TextBuffer& out, ByteView address) {
  const bool is_mapped = address.starts_with(ByteView("\0\0\0\0\0\0\0\0\0\0\xff\xff", 12));
  const bool is_isatap = (network_short(address, 8) | 0x0200) == 0x0200 && network_short(address, 10) == 0x5efe;
  const size_t groups = is_mapped || is_isatap ? 6 : 8;

  size_t gap_start = groups;
  size_t gap_length = 1;
  for (size_t i = 0, run = 0; i < groups; ++i) {
    run = network_short(address, 2 * i) == 0 ? run + 1 : 0;
    if (run <= gap_length) continue;
    gap_length = run;
    gap_start = i + 1 - run;
  }

  bool needs_colon = false;
  for (size_t i = 0; i < groups; ++i) {
    if (i == gap_start) {
      out.put("::");
      i += gap_length - 1;
    } else {
      if (needs_colon) out.put(':');
      out.put_hex(network_short(address, 2 * i));
    }
    needs_colon = !out.view().ends_with(':');
  }
  if (groups == 8) return;
  if (needs_colon) out.put(':');
  put_ipv4(out, address.substr(12));
}

bool put_socket_address(TextBuffer& out, std::string_view form, ByteView memory, const PageLayout& layout) {
  constexpr uint16_t kInet = 2;
  constexpr uint16_t kInet6 = 10;
  if (memory.size() < 2) return false;
  const bool swap = needs_swap(layout.big_endian);
  const auto family = load<uint16_t>(memory.data(), swap);
  const auto wants = [&](char letter) { return form.find(letter, 2) != form.npos; };
  if (family != kInet && family != kInet6) {
    out.put("(einval)");
    return true;
  }
  if (memory.size() < (family == kInet ? 8 : wants('s') ? 28 : 24)) return false;

  if (family == kInet) {
    put_ipv4(out, memory.substr(4), wants('l') || (wants('h') && !layout.big_endian), form[0] == 'i' ? 3 : 0);
  } else {
    const bool has_brackets = wants('p') || wants('s') || wants('f');
    if (has_brackets) out.put('[');
    if (form[0] == 'I' && wants('c')) {
      put_short_ipv6(out, memory.substr(8));
    } else {
      put_full_ipv6(out, memory.substr(8), form[0] == 'I');
    }
    if (has_brackets) out.put(']');
  }
  if (wants('p')) {
    out.put(':');
    out.put_unsigned(network_short(memory, 2));
  }
  if (family == kInet6 && wants('f')) {
    out.put('/');
    out.put_unsigned(load<uint32_t>(&memory[4], needs_swap(true)) & 0x0fffffff);
  }
  if (family == kInet6 && wants('s')) {
    out.put('%');
    out.put_unsigned(load<uint32_t>(&memory[24], swap));
  }
  return true;
}

bool put_ip_address(TextBuffer& out, std::string_view form, ByteView memory, const PageLayout& layout) {
  const std::string_view kind = form.substr(1);
  if (kind.starts_with('S')) return put_socket_address(out, form, memory, layout);
  if (kind.starts_with('4') && memory.size() >= 4) {
    put_ipv4(out, memory, kind == "4l" || (kind == "4h" && !layout.big_endian), form[0] == 'i' ? 3 : 0);
    return true;
  }
  if (!kind.starts_with('6') || memory.size() < 16) return false;
  if (form.starts_with("I6c")) {
    put_short_ipv6(out, memory);
  } else {
    put_full_ipv6(out, memory, form[0] == 'I');
  }
  return true;
}

bool put_mac_address(TextBuffer& out, std::string_view form, ByteView memory) {
  std::array<char, 6> bytes{};
  if (memory.copy(bytes.data(), bytes.size()) != bytes.size()) return false;
  if (form.substr(1).starts_with('R')) std::ranges::reverse(bytes);
  put_hex_bytes(out, {bytes.data(), bytes.size()}, form[0] == 'm' ? '\0' : form.starts_with("MF") ? '-' : ':');
  return true;
}

bool put_uuid(TextBuffer& out, std::string_view form, ByteView memory) {
  std::array<char, 16> bytes{};
  if (memory.copy(bytes.data(), bytes.size()) != bytes.size()) return false;
  const char style = form.size() > 1 ? form[1] : 'b';
  size_t start = 0;
  for (const size_t length : {4, 2, 2, 2, 6}) {
    if (start != 0) out.put('-');
    if ((style | 32) == 'l' && start < 8) std::reverse(&bytes[start], &bytes[start + length]);
    for (const char byte : ByteView(&bytes[start], length))
      put_integer(out, {.type = style == 'B' || style == 'L' ? 'X' : 'x', .size = 1, .precision = 2}, byte);
    start += length;
  }
  return true;
}

bool has_bits(ByteView memory, size_t bits, const PageLayout& layout) {
  return bits <= memory.size() / layout.long_size * layout.long_size * 8;
}

// 32 bits of an array of longs.
uint32_t bitmap_group(ByteView memory, size_t group, const PageLayout& layout) {
  const size_t index = layout.big_endian && layout.long_size == 8 ? group ^ 1 : group;
  return load<uint32_t>(&memory[4 * index], needs_swap(layout.big_endian));
}

// "0-3,7"
bool put_bit_ranges(TextBuffer& out, ByteView memory, size_t bits, const PageLayout& layout) {
  if (!has_bits(memory, bits, layout)) return false;
  const auto is_set = [&](size_t bit) {
    return bit < bits && (bitmap_group(memory, bit / 32, layout) >> bit % 32 & 1);
  };
  const size_t start = out.size();
  for (size_t bit = 0; bit < bits; ++bit) {
    if (!is_set(bit)) continue;
    if (out.size() != start) out.put(',');
    out.put_unsigned(bit);
    if (!is_set(bit + 1)) continue;
    while (is_set(bit + 1)) ++bit;
    out.put('-');
    out.put_unsigned(bit);
  }
  return true;
}

bool put_small_buffer(TextBuffer& out, const Conversion& conversion, ByteView memory) {
  const size_t length = conversion.width < 0 ? 1 : std::min(conversion.width, 64);
  if (length > memory.size()) return false;
  const std::string_view form = conversion.extension;
  put_hex_bytes(out, memory.substr(0, length), form == "hC" ? ':' : form == "hD" ? '-' : form == "hN" ? '\0' : ' ');
  return true;
}

// A phys_addr_t or dma_addr_t, whose size only the field knows.
bool put_physical_address(TextBuffer& out, ByteView memory, const PageLayout& layout) {
  if (memory.size() != 4 && memory.size() != 8) return false;
  put_integer(out, {.type = 'x', .size = 8, .alternate = true, .precision = 2 * static_cast<int>(memory.size())},
              load_unsigned(memory.data(), memory.size(), needs_swap(layout.big_endian)));
  return true;
}

}  // namespace

void put_hex_bytes(TextBuffer& out, ByteView bytes, char separator) {
  char* at = out.reserve(3 * bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i != 0 && separator != '\0') *at++ = separator;
    *at++ = "0123456789abcdef"[byte_at(bytes, i) >> 4];
    *at++ = "0123456789abcdef"[byte_at(bytes, i) & 15];
  }
  out.commit(at);
}

bool put_bitmap(TextBuffer& out, ByteView memory, size_t bits, const PageLayout& layout) {
  if (!has_bits(memory, bits, layout)) return false;
  for (size_t group = (bits + 31) / 32; group-- > 0;) {
    const size_t width = std::min<size_t>(bits - 32 * group, 32);
    const uint64_t value = bitmap_group(memory, group, layout) & ((uint64_t{1} << width) - 1);
    put_integer(out, {.type = 'x', .precision = static_cast<int>(width + 3) / 4}, value);
    if (group != 0) out.put(',');
  }
  return true;
}

bool put_pointee(TextBuffer& out, const Conversion& conversion, ByteView memory, const PageLayout& layout) {
  const std::string_view form = conversion.extension;
  const size_t start = out.size();
  const size_t bits = std::max(conversion.width, 0);
  bool is_known = false;
  switch (form.front()) {
    case 'h': return put_small_buffer(out, conversion, memory);
    case 'b': return form == "bl" ? put_bit_ranges(out, memory, bits, layout) : put_bitmap(out, memory, bits, layout);
    case 'a': return put_physical_address(out, memory, layout);
    case 'I':
    case 'i': is_known = put_ip_address(out, form, memory, layout); break;
    case 'M':
    case 'm': is_known = put_mac_address(out, form, memory); break;
    case 'U': is_known = put_uuid(out, form, memory); break;
    default: break;
  }
  pad_to_width(out, conversion, start);
  return is_known;
}

}  // namespace zond
