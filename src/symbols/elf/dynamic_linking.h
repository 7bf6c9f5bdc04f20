#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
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

// What a slot of the global offset table is filled with: one of these three.
struct Import {
  std::string_view symbol;
  uint64_t resolver = 0;  // of an IFUNC of this file
  uint64_t address = 0;   // in this file
};

// By their slots. Other addresses, such as that of a variable which the program can change, are not among them.
std::unordered_map<uint64_t, Import> imports_of(const ElfFile& elf);

}  // namespace zond
