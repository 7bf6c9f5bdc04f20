#include "symbols/code/frame_rules.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

namespace zond {
namespace {

FrameRules::Expression copy_of_rule(const Dwarf_Op* rule, size_t count) {
  FrameRules::Expression copy;
  for (const Dwarf_Op& operation : std::span(rule, count))
    copy.push_back({operation.atom, operation.number, operation.number2});
  return copy;
}

// libdw says where a register is, and this gives its value.
FrameRules::Expression value_by_rule(const Dwarf_Op* rule, size_t count) {
  FrameRules::Expression value = copy_of_rule(rule, count);
  if (value.back().atom == DW_OP_stack_value) {
    value.pop_back();
  } else if (value.front().atom != DW_OP_regx) {
    value.push_back({DW_OP_deref});
  }
  return value;
}

std::optional<uint64_t> combine(uint8_t atom, uint64_t left, uint64_t right) {
  switch (atom) {
    case DW_OP_plus: return left + right;
    case DW_OP_minus: return left - right;
    case DW_OP_mul: return left * right;
    case DW_OP_and: return left & right;
    case DW_OP_shl: return right < 64 ? left << right : 0;
    case DW_OP_ge: return static_cast<int64_t>(left) >= static_cast<int64_t>(right) ? 1 : 0;
    default: return std::nullopt;
  }
}

// Knows the operations that compilers, linkers and the C library put in call frame information.
struct RuleMachine {
  uint64_t program_counter;
  const Registers& registers;
  const StackMemory& stack;
  const Architecture& architecture;
  std::optional<uint64_t> frame_address;

  std::optional<uint64_t> register_plus(uint64_t number, uint64_t offset) const {
    // The linker's stubs for calls into libraries go by x86-64's program counter, which follows its registers.
    if (number == architecture.registers.size()) return program_counter + offset;
    const std::optional<uint64_t> value = number < registers.size() ? registers[number] : std::nullopt;
    return value ? std::optional(*value + offset) : std::nullopt;
  }

  std::optional<uint64_t> run(const FrameRules::Expression& expression) const {
    std::array<uint64_t, 8> values{};
    size_t depth = 0;
    for (const auto& [atom, number, number2] : expression) {
      std::optional<uint64_t> result;
      if (atom == DW_OP_call_frame_cfa) {
        result = frame_address;
      } else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
        result = register_plus(number, atom == DW_OP_bregx ? number2 : 0);
      } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        result = register_plus(atom - DW_OP_breg0, number);
      } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        result = atom - DW_OP_lit0;
      } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        result = number;
      } else if (atom == DW_OP_plus_uconst && depth > 0) {
        result = values[--depth] + number;
      } else if (atom == DW_OP_deref && depth > 0) {
        result = stack.word_at(values[--depth]);
      } else if (depth > 1) {
        depth -= 2;
        result = combine(atom, values[depth], values[depth + 1]);
      }
      if (!result || depth == values.size()) return std::nullopt;
      values[depth++] = *result;
    }
    return depth > 0 ? std::optional(values[depth - 1]) : std::nullopt;
  }
};

}  // namespace

FrameRules::FrameRules(Dwarf_Frame* frame, const Architecture& architecture) : architecture_(&architecture) {
  Dwarf_Op room[3];
  Dwarf_Op* rule = nullptr;
  size_t count = 0;
  if (dwarf_frame_cfa(frame, &rule, &count) == 0) frame_address_ = copy_of_rule(rule, count);
  // A register without a rule is taken to be unchanged: libdw's list of those that calls preserve lacks %rbx.
  for (size_t number = 0; number < architecture.registers.size(); ++number) {
    if (dwarf_frame_register(frame, static_cast<int>(number), room, &rule, &count) == 0 && count > 0)
      saved_registers_.emplace_back(number, value_by_rule(rule, count));
  }
  const int column = dwarf_frame_info(frame, nullptr, nullptr, &is_signal_frame_);
  if (dwarf_frame_register(frame, column, room, &rule, &count) != 0) return;
  if (count > 0) return_address_ = value_by_rule(rule, count);
  is_outermost_ = count == 0 && rule != nullptr;  // "undefined", and not "the same"
}

std::optional<Caller> FrameRules::caller(uint64_t program_counter, const Registers& registers,
                                         const StackMemory& stack) const {
  RuleMachine machine{program_counter, registers, stack, *architecture_};
  machine.frame_address = machine.run(frame_address_);
  if (!machine.frame_address) return std::nullopt;
  Caller caller{registers, machine.run(return_address_), *machine.frame_address, is_signal_frame_};
  for (const auto& [number, value] : saved_registers_) caller.registers[number] = machine.run(value);
  caller.registers[architecture_->stack_pointer] = caller.frame_address;
  if (const auto link = architecture_->link_register) {
    if (return_address_.empty()) caller.return_address = registers[*link];
    if (!is_signal_frame_) caller.registers[*link].reset();
  }
  return caller;
}

}  // namespace zond
