#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "symbols/architecture.h"

namespace zond {

constexpr uint64_t kLongestInstruction = 15;

struct Instruction {
  enum class Flow : uint8_t {
    onward,
    call,
    branch,  // conditional
    jump,
    indirect_jump,
    table_jump,  // of a switch
    leave,       // a return
    trap,        // nothing runs after it
  };

  uint64_t address = 0;
  uint32_t length = 0;
  Flow flow = Flow::onward;
  uint64_t target = 0;     // of a direct call, branch or jump
  uint64_t reference = 0;  // an address that it puts in a register, or of a jump's table
  uint64_t slot = 0;       // the fixed address from which it loads a register, or takes its target
  uint32_t popped = 0;     // by a return of 32-bit ARM
  bool is_conditional = false;
  bool is_nop = false;
  bool may_use_red_zone = false;  // the memory below the stack pointer, where a function without calls keeps variables

  // The kernel refuses a uprobe on some instructions, and takes some AVX ones for jumps and skips them.
  // Others do harm when it steps over them.
  bool can_be_probed = true;

  uint64_t end() const { return address + length; }

  // Since Linux 6.18 a probe on a long nop of x86-64 may become a call, which writes below the stack pointer.
  bool may_become_call() const { return is_nop && length >= 5; }
};

// Decodes all of `code`, or up to the first bytes that are no instruction.
// On 32-bit ARM, data and what only a table jump reaches come as traps.
std::vector<Instruction> decode_instructions(const Architecture& architecture, ByteView code, uint64_t address);

}  // namespace zond
