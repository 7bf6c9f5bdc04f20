#pragma once

#include <vector>

#include "symbols/elf/elf_file.h"

namespace zond {

bool is_go_binary(const ElfFile& elf);

// Whether its functions take their arguments, and the running goroutine, in registers: Go 1.18 and later.
bool go_uses_registers(const ElfFile& elf);

// The functions in the table that the Go runtime keeps for its tracebacks, and that stripping leaves in place.
std::vector<ElfSymbol> go_functions(const ElfFile& elf);

}  // namespace zond
