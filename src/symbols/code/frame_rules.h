#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "symbols/architecture.h"

struct Dwarf_Frame_s;

namespace zond {

using Registers = std::array<std::optional<uint64_t>, 32>;  // by DWARF number

// The copy of a thread's stack.
struct StackMemory {
  uint64_t start = 0;
  ByteView bytes;
  uint32_t word_size = 8;

  std::optional<uint64_t> word_at(std::optional<uint64_t> address) const {
    if (!address || bytes.size() < word_size || *address - start > bytes.size() - word_size) return std::nullopt;
    return load_unsigned(bytes.data() + (*address - start), word_size, false);
  }
};

struct Caller {
  Registers registers;
  std::optional<uint64_t> return_address;
  uint64_t frame_address = 0;
  bool was_interrupted = false;  // by a signal, so its address is not one after a call
};

// What the call frame information says of one address: how to find the caller from there.
class FrameRules {
 public:
  FrameRules(Dwarf_Frame_s* frame, const Architecture& architecture);

  // A thread begins in it.
  bool is_outermost() const { return is_outermost_; }

  std::optional<Caller> caller(uint64_t program_counter, const Registers& registers, const StackMemory& stack) const;

  struct Operation {
    uint8_t atom = 0;
    uint64_t number = 0;
    uint64_t number2 = 0;
  };
  using Expression = std::vector<Operation>;

 private:
  const Architecture* architecture_;
  Expression frame_address_;
  Expression return_address_;  // empty if it is still in the link register
  std::vector<std::pair<uint8_t, Expression>> saved_registers_;
  bool is_signal_frame_ = false;
  bool is_outermost_ = false;
};

}  // namespace zond
