#pragma once

#include <optional>

#include "symbols/elf/binary.h"

// Where probes can go in user code without harming it.
namespace zond {

// The address itself, or the first instruction after it that can take a uprobe, if nothing between changes the flow.
// Throws Error for Thumb code, for the middle of an instruction, and where there is no such instruction.
uint64_t probe_address_at(const Binary& binary, uint64_t address);

// The same for an address at which an instruction is known to begin, without a look at the code before it.
uint64_t probe_address_from(const Binary& binary, uint64_t address);

// For a line: the address, or the instruction before it where only that one is both safe and run just as often.
uint64_t line_address_at(const Binary& binary, uint64_t address);

// Where each call of a function passes once, with its arguments as they came. That is its first instruction, but in
// Go, which starts a function again after it has grown the stack.
uint64_t entry_address_of(const Binary& binary, const ElfSymbol& function);

// The first statement of a function that is not optimised, where its parameters are in its frame; else nothing.
std::optional<uint64_t> address_after_prologue(const Binary& binary, const ElfSymbol& function);

}  // namespace zond
