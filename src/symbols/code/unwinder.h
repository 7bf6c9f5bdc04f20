#pragma once

#include <functional>

#include "model/stack_table.h"
#include "symbols/elf/binary.h"

namespace zond {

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
  std::string name;       // that a compiler in the process has given the code
};

struct StackFrame {
  uint64_t program_counter = 0;
  CodeAddress code;
  bool is_return_address = false;
};

struct UnwoundStack {
  std::vector<StackFrame> frames;  // innermost first
  bool is_whole = false;           // up to where its thread began
};

struct Unwinder {
  static constexpr size_t kMostFrames = 1024;

  const Architecture& architecture;
  std::function<CodeAddress(uint64_t address)> locate;

  // A return probe has replaced some return addresses. This gives the true one, from that and the frame's address.
  std::function<uint64_t(uint64_t return_address, uint64_t frame_address)> restore;

  // It follows the call frame information, and frame pointers where there is none.
  UnwoundStack unwind(const ThreadSnapshot& thread) const;
};

// Those of the functions that are inlined there come first.
std::vector<UserFrame> describe_frame(const StackFrame& frame);

}  // namespace zond
