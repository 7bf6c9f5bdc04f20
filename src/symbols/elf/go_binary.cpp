#include "symbols/elf/go_binary.h"

namespace zond {

bool is_go_binary(const ElfFile& elf) {
  return elf.section(".go.buildinfo") || elf.section(".note.go.buildid") || elf.section(".gopclntab");
}

bool go_uses_registers(const ElfFile& elf) {
  // Go 1.18 is also the first to set this flag, which says that the build information follows in place.
  constexpr size_t kFlagsAt = 15;
  const auto info = elf.section(".go.buildinfo");
  return info && info->bytes.size() > kFlagsAt && (info->bytes[kFlagsAt] & 2) != 0 && elf.architecture().word_size == 8;
}

std::vector<ElfSymbol> go_functions(const ElfFile& elf) {
  constexpr uint32_t kGo118 = 0xfffffff0;
  constexpr uint32_t kGo120 = 0xfffffff1;
  auto section = elf.section(".gopclntab");
  if (!section) section = elf.section(".data.rel.ro.gopclntab");
  if (!section) return {};
  const ByteView table = section->bytes;
  const auto number = [&](uint64_t at, size_t size) {
    if (at > table.size() || size > table.size() - at) throw elf.damaged("its table of Go functions is cut short");
    return load_unsigned(table.data() + at, size, false);
  };
  if (number(0, 4) != kGo118 && number(0, 4) != kGo120) return {};

  const uint32_t word = elf.architecture().word_size;
  const auto header_word = [&](uint64_t index) { return number(8 + index * word, word); };
  const uint64_t count = header_word(0);
  const uint64_t text = header_word(2);
  const uint64_t names = header_word(3);
  const uint64_t index = header_word(7);
  if (text == 0) return {};  // It is filled in only when the program is loaded.

  std::vector<ElfSymbol> functions;
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t start = number(index + 8 * i, 4);
    const uint64_t record = index + number(index + 8 * i + 4, 4);
    const ByteView name = table.substr(std::min<uint64_t>(names + number(record + 4, 4), table.size()));
    functions.push_back({.name = name.substr(0, name.find('\0')),
                         .address = text + start,
                         .size = number(index + 8 * (i + 1), 4) - start,
                         .is_function = true});
  }
  return functions;
}

}  // namespace zond
