#pragma once

#include <cstdint>
#include <vector>

#include "base/text_buffer.h"
#include "symbols/kernel/kernel_symbols.h"

namespace zond {

// Prints addresses as KernelSymbols does, and keeps the text of recent ones: a trace repeats a few thousand, and a
// search of the whole table costs more than all the rest of a line. Each thread needs its own.
class SymbolCache {
 public:
  explicit SymbolCache(const KernelSymbols& symbols) : symbols_(symbols) {}

  void put_name(TextBuffer& out, uint64_t address) { put(out, address, Style::name); }
  void put_name_and_offset(TextBuffer& out, uint64_t address) { put(out, address, Style::name_and_offset); }

  // Without the module, as the function tracers print it.
  void put_bare_name(TextBuffer& out, uint64_t address) { put(out, address, Style::bare_name); }

 private:
  enum class Style : uint8_t { none, name, name_and_offset, bare_name };
  static constexpr int kIndexBits = 14;

  struct alignas(64) Entry {
    char text[54];
    uint8_t length;
    Style style;
    uint64_t address;
  };

  [[gnu::always_inline]] void put(TextBuffer& out, uint64_t address, Style style) {
    // A live capture reads the table again when a module is loaded.
    if (entries_.empty() || table_ != symbols_.all().data()) [[unlikely]] {
      reset();
    }
    Entry& entry = entries_[(address + static_cast<uint8_t>(style)) * 0x9e3779b97f4a7c15 >> (64 - kIndexBits)];
    if (entry.address != address || entry.style != style) [[unlikely]] {
      return look_up(out, address, style, entry);
    }
    char* at = out.reserve(sizeof entry);
    std::memcpy(at, &entry, sizeof entry);
    out.commit(at + entry.length);
  }
  void reset();
  void look_up(TextBuffer& out, uint64_t address, Style style, Entry& entry) const;

  const KernelSymbols& symbols_;
  const KernelSymbol* table_ = nullptr;
  std::vector<Entry> entries_;
};

}  // namespace zond
