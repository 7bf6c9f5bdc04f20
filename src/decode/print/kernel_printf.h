#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "base/text_buffer.h"
#include "decode/page.h"

namespace zond {

// One % directive of the kernel's printf, which differs from C's in small ways and has many forms of %p.
struct Conversion {
  static constexpr int kWidest = 1024;

  char type = 'd';   // one of d u x X o c s p
  uint8_t size = 4;  // of an integer argument
  bool left = false;
  bool zero = false;
  bool plus = false;
  bool space = false;
  bool alternate = false;
  bool takes_width = false;  // `*`: an argument gives it
  bool takes_precision = false;
  int width = -1;
  int precision = -1;
  std::string_view extension;  // the "I4" of %pI4

  void set_width(int64_t argument);
  void set_precision(int64_t argument);

  // Whether %p prints what the pointer points at, and not the address.
  bool dereferences() const;
};

// Takes a directive from `format`, which starts after the %. Nothing if it is not a valid one.
std::optional<Conversion> take_conversion(std::string_view& format, uint32_t long_size);

// For the types d u x X o c.
void put_integer(TextBuffer& out, const Conversion& conversion, uint64_t value);

// Pads what was written since `start` to the conversion's width.
void pad_to_width(TextBuffer& out, const Conversion& conversion, size_t start);

// Text that belongs to a format. Unlike a value it may break the line.
void put_format_text(TextBuffer& out, std::string_view text);

// The forms of %p that dereference. False for an unknown form, or if `memory` is too short for it.
bool put_pointee(TextBuffer& out, const Conversion& conversion, ByteView memory, const PageLayout& layout);

// Two digits a byte, with `separator` between bytes unless it is 0.
void put_hex_bytes(TextBuffer& out, ByteView bytes, char separator);

// An array of longs as the kernel shows a CPU mask: "00000000,0000000f". False if `memory` is too short.
bool put_bitmap(TextBuffer& out, ByteView memory, size_t bits, const PageLayout& layout);

}  // namespace zond
