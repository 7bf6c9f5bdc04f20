#include "symbols/elf/dynamic_linking.h"

#include <gelf.h>

#include "base/strings.h"

namespace zond {
namespace {

template <typename Visit>
void for_each_table(Elf* elf, uint32_t type, Visit visit) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != type) continue;
    if (Elf_Data* data = elf_getdata(section, nullptr)) visit(data, header.sh_link);
  }
}

std::string_view text_at(Elf* elf, size_t table, size_t offset) {
  const char* text = elf_strptr(elf, table, offset);
  return text != nullptr ? text : "";
}

std::string_view symbol_name(Elf* elf, size_t table, size_t index) {
  Elf_Scn* section = elf_getscn(elf, table);
  GElf_Shdr header;
  GElf_Sym symbol;
  const bool is_there = gelf_getshdr(section, &header) != nullptr &&
                        gelf_getsym(elf_getdata(section, nullptr), static_cast<int>(index), &symbol) != nullptr;
  return is_there ? text_at(elf, header.sh_link, symbol.st_name) : "";
}

}  // namespace

Dependencies dependencies_of(const ElfFile& elf) {
  Dependencies all;
  for_each_table(elf.handle(), SHT_DYNAMIC, [&](Elf_Data* data, size_t strings) {
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(data, index, &entry) != nullptr; ++index) {
      const auto text = [&] { return text_at(elf.handle(), strings, entry.d_un.d_val); };
      if (entry.d_tag == DT_SONAME) all.soname = text();
      if (entry.d_tag == DT_NEEDED) all.needed.push_back(text());
      if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH) all.run_paths = split(text(), ':');
    }
  });
  return all;
}

// The numbers of x86-64's relocations and of arm64's do not overlap.
std::unordered_map<uint64_t, Import> imports_of(const ElfFile& elf) {
  std::unordered_map<uint64_t, Import> imports;
  // Without a relocation, or with a packed one, a slot holds its address already.
  const ElfSection table = elf.section(".got").value_or(ElfSection());
  for (size_t at = 0; elf.architecture().word_size == 8 && at + 8 <= table.bytes.size(); at += 8) {
    if (const auto address = load<uint64_t>(table.bytes.data() + at))
      imports[table.address + at] = {.address = address};
  }
  for_each_table(elf.handle(), SHT_RELA, [&](Elf_Data* data, size_t symbols) {
    GElf_Rela entry;
    for (int index = 0; gelf_getrela(data, index, &entry) != nullptr; ++index) {
      const auto addend = static_cast<uint64_t>(entry.r_addend);
      switch (GELF_R_TYPE(entry.r_info)) {
        case R_X86_64_IRELATIVE:
        case R_AARCH64_IRELATIVE: imports[entry.r_offset] = {.resolver = addend}; break;
        case R_X86_64_JUMP_SLOT:
        case R_X86_64_GLOB_DAT:
        case R_AARCH64_JUMP_SLOT:
        case R_AARCH64_GLOB_DAT:
          imports[entry.r_offset] = {.symbol = symbol_name(elf.handle(), symbols, GELF_R_SYM(entry.r_info))};
          break;
        case R_X86_64_RELATIVE:
        case R_AARCH64_RELATIVE:
          if (entry.r_offset - table.address < table.bytes.size()) imports[entry.r_offset] = {.address = addend};
          break;
        default: imports.erase(entry.r_offset);
      }
    }
  });
  return imports;
}

}  // namespace zond
