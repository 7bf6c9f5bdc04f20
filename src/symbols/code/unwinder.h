#pragma once

#include <array>
#include <functional>

#include "model/stack_table.h"
#include "symbols/elf/binary.h"

namespace zond {

using Registers = std::array<std::optional<uint64_t>, 32>;  // by DWARF number

// A thread as it was at a hit.
struct ThreadSnapshot {
  uint64_t program_counter = 0;
  Registers registers;
  ByteView stack;  // from the stack pointer up
};

// What a process has at an address.
struct CodeAddress {
  const Binary* binary = nullptr;  // null if the file cannot be read, and then `address` is an offset in it
  uint64_t address = 0;
  std::string_view file;  // empty if nothing is mapped there
};

struct StackFrame {
  uint64_t program_counter = 0;
  CodeAddress code;
  bool is_return_address = false;
};

struct Unwinder {
  const Architecture& architecture;
  std::function<CodeAddress(uint64_t address)> locate;

  // A return probe has replaced some return addresses. This gives the true one, from that and the frame's address.
  std::function<uint64_t(uint64_t return_address, uint64_t frame_address)> restore;

  // Innermost first. It follows the call frame information, and frame pointers where there is none.
  std::vector<StackFrame> unwind(const ThreadSnapshot& thread) const;
};

// Those of the functions that are inlined there come first.
std::vector<UserFrame> describe_frame(const StackFrame& frame);

}  // namespace zond
