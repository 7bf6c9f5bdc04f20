#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "symbols/elf/elf_file.h"

// What an ELF file asks of the dynamic linker.
namespace zond {

struct Dependencies {
  std::string_view soname;  // empty for a program
  std::vector<std::string_view> needed;
  std::vector<std::string_view> run_paths;
};

Dependencies dependencies_of(const ElfFile& elf);

// What a slot of the global offset table is filled with: a symbol, or else what an IFUNC resolver of this file chooses.
struct Import {
  std::string_view symbol;
  uint64_t resolver = 0;
};

// Nothing for any other address, such as that of a variable which the program can change.
std::optional<Import> import_at(const ElfFile& elf, uint64_t slot);

}  // namespace zond
