#include "symbols/code/unwinder.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fmt/core.h>
#include <fmt/format.h>

#include "symbols/demangle.h"

namespace zond {
namespace {

constexpr size_t kMostFrames = 128;

class StackReader {
 public:
  StackReader(const ThreadSnapshot& thread, const Architecture& architecture)
      : bytes_(thread.stack),
        start_(thread.registers[architecture.stack_pointer].value_or(0)),
        word_(architecture.word_size) {}

  std::optional<uint64_t> word_at(std::optional<uint64_t> address) const {
    if (!address || bytes_.size() < word_ || *address - start_ > bytes_.size() - word_) return std::nullopt;
    return load_unsigned(bytes_.data() + (*address - start_), word_, false);
  }

 private:
  ByteView bytes_;
  uint64_t start_;
  uint32_t word_;
};

struct Caller {
  Registers registers;
  std::optional<uint64_t> return_address;
  uint64_t frame_address = 0;
  bool was_interrupted = false;  // by a signal, so its address is not one after a call
};

// The rules that compilers and the C library's signal frames use: a register or the frame, offsets, and loads.
std::optional<uint64_t> apply_rule(std::span<const Dwarf_Op> rule, const Registers& registers, const StackReader& stack,
                                   std::optional<uint64_t> frame_address) {
  const auto register_plus = [&](uint64_t number, uint64_t offset) {
    return number < registers.size() && registers[number] ? std::optional(*registers[number] + offset) : std::nullopt;
  };
  std::optional<uint64_t> value;
  for (const Dwarf_Op& operation : rule) {
    const uint8_t atom = operation.atom;
    if (atom == DW_OP_call_frame_cfa) {
      value = frame_address;
    } else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
      value = register_plus(operation.number, atom == DW_OP_bregx ? operation.number2 : 0);
    } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
      value = register_plus(atom - DW_OP_breg0, operation.number);
    } else if (atom == DW_OP_plus_uconst && value) {
      *value += operation.number;
    } else if (atom == DW_OP_deref) {
      value = stack.word_at(value);
    } else if (atom != DW_OP_stack_value) {
      return std::nullopt;
    }
  }
  return value;
}

std::optional<Caller> caller_by_rules(Dwarf_Frame* frame, const Registers& registers, const StackReader& stack,
                                      const Architecture& architecture) {
  Dwarf_Op* rule = nullptr;
  size_t count = 0;
  if (dwarf_frame_cfa(frame, &rule, &count) != 0) return std::nullopt;
  const auto frame_address = apply_rule({rule, count}, registers, stack, std::nullopt);
  if (!frame_address) return std::nullopt;

  // A register without a rule is taken to be unchanged: libdw's list of those that calls preserve lacks %rbx.
  const auto restored = [&](int number, std::optional<uint64_t> unchanged) {
    Dwarf_Op room[3];
    if (dwarf_frame_register(frame, number, room, &rule, &count) != 0 || count == 0) return unchanged;
    const auto result = apply_rule({rule, count}, registers, stack, frame_address);
    const bool is_value = rule[count - 1].atom == DW_OP_stack_value || rule[0].atom == DW_OP_regx;
    return is_value ? result : stack.word_at(result);
  };
  Caller caller{.frame_address = *frame_address};
  for (size_t number = 0; number < architecture.registers.size(); ++number)
    caller.registers[number] = restored(static_cast<int>(number), registers[number]);
  caller.registers[architecture.stack_pointer] = frame_address;
  const int column = dwarf_frame_info(frame, nullptr, nullptr, &caller.was_interrupted);
  caller.return_address =
      restored(column, architecture.link_register ? registers[*architecture.link_register] : std::nullopt);
  if (architecture.link_register && !caller.was_interrupted) caller.registers[*architecture.link_register].reset();
  return caller;
}

std::optional<Caller> caller_without_rules(const StackFrame& frame, const Registers& registers,
                                           const StackReader& stack, const Architecture& architecture) {
  Caller caller{.registers = registers};
  const ElfSymbol* function =
      frame.code.binary != nullptr ? frame.code.binary->function_at(frame.code.address) : nullptr;
  const auto stack_pointer = registers[architecture.stack_pointer];
  if (!frame.is_return_address && function != nullptr && function->address == frame.code.address && stack_pointer) {
    caller.return_address =
        architecture.link_register ? registers[*architecture.link_register] : stack.word_at(stack_pointer);
    caller.frame_address = *stack_pointer + architecture.return_address_size();
  } else {
    // On 32-bit ARM, what a frame pointer points to depends on the compiler.
    const auto record = registers[architecture.frame_pointer];
    if (!record || architecture.word_size != 8) return std::nullopt;
    caller.registers[architecture.frame_pointer] = stack.word_at(record);
    caller.return_address = stack.word_at(*record + 8);
    caller.frame_address = *record + 16;
  }
  caller.registers[architecture.stack_pointer] = caller.frame_address;
  return caller;
}

// Without the Thumb bit, or the signature of arm64's pointer authentication.
uint64_t plain_code_address(uint64_t address, const Architecture& architecture) {
  if (architecture.instruction_set == InstructionSet::arm) return address & ~uint64_t{1};
  return architecture.instruction_set == InstructionSet::arm64 ? address & ((uint64_t{1} << 48) - 1) : address;
}

}  // namespace

std::vector<StackFrame> Unwinder::unwind(const ThreadSnapshot& thread) const {
  const StackReader stack(thread, architecture);
  Registers registers = thread.registers;
  std::vector<StackFrame> frames{{thread.program_counter, locate(thread.program_counter)}};
  while (frames.size() < kMostFrames) {
    const StackFrame& frame = frames.back();
    // A call may be its function's last instruction, so a return address is looked up as the byte before it.
    const uint64_t address = frame.code.address - (frame.is_return_address ? 1 : 0);
    const CallFrame rules =
        frame.code.binary != nullptr ? frame.code.binary->call_frame_at(address) : CallFrame(nullptr, std::free);
    const auto caller = rules ? caller_by_rules(rules.get(), registers, stack, architecture)
                              : caller_without_rules(frame, registers, stack, architecture);
    if (!caller || caller->return_address.value_or(0) == 0) break;
    const uint64_t next = restore(plain_code_address(*caller->return_address, architecture), caller->frame_address);
    const CodeAddress code = locate(next);
    if (code.file.empty() ||
        (next == frame.program_counter && caller->frame_address == registers[architecture.stack_pointer]))
      break;
    registers = caller->registers;
    frames.push_back({next, code, !caller->was_interrupted});
  }
  return frames;
}

std::vector<UserFrame> describe_frame(const StackFrame& frame) {
  const CodeAddress& code = frame.code;
  if (code.file.empty()) return {{.offset = frame.program_counter}};
  const bool is_bracketed = code.file.starts_with('[') && code.file.ends_with(']');
  UserFrame outer{
      .offset = code.address,
      .object = std::string(is_bracketed ? code.file.substr(1, code.file.size() - 2) : base_name(code.file))};
  if (code.binary == nullptr) return {outer};

  const uint64_t address = code.address - (frame.is_return_address ? 1 : 0);
  if (const ElfSymbol* function = code.binary->function_at(address)) {
    outer.function = source_name(function->name);
    outer.offset = code.address - function->address;
  }
  const DebugInfo* debug = code.binary->debug_info();
  std::vector<UserFrame> frames;
  for (const SourceFrame& source : debug != nullptr ? debug->frames_at(address) : std::vector<SourceFrame>()) {
    frames.push_back(source.function.empty() ? outer : UserFrame{source.function, {}, true, "", outer.object});
    frames.back().source = fmt::format("{}:{}", source.position.file, source.position.line);
  }
  return frames.empty() ? std::vector{outer} : frames;
}

}  // namespace zond
