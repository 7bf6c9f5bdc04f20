#pragma once

#include <cstdint>
#include <optional>

#include "symbols/elf/binary.h"

// A bias is what the loader adds to the addresses that the linker chose.
namespace zond {

// Nothing if the process has not mapped the binary.
std::optional<uint64_t> load_bias_in_process(FileSource& files, const Binary& binary, int32_t process);

// Of an x86-64 program that is started with address randomisation off. It is 0 unless the program is position
// independent, and nothing for a library or a static PIE, which go wherever there is room.
std::optional<uint64_t> load_bias_without_randomisation(const ElfFile& elf);

}  // namespace zond
