#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "symbols/architecture.h"

namespace zond {

struct Instruction {
  enum class Flow : uint8_t {
    onward,
    call,
    branch,  // conditional
    jump,
    indirect_jump,
    table_jump,  // of a switch
    leave,       // a return
  };

  uint64_t address = 0;
  uint32_t length = 0;
  Flow flow = Flow::onward;
  uint64_t target = 0;     // of a direct call, branch or jump
  uint64_t reference = 0;  // an address that it puts in a register

  // The kernel refuses a uprobe on some instructions, and takes some AVX ones for jumps and skips them.
  bool can_be_probed = true;

  uint64_t end() const { return address + length; }
};

// Decodes all of `code`, or up to the first bytes that are no instruction.
// On 32-bit ARM, data and what only a table jump reaches come as plain instructions.
std::vector<Instruction> decode_instructions(const Architecture& architecture, ByteView code, uint64_t address);

}  // namespace zond
