#include "symbols/code/unwinder.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "base/strings.h"
#include "symbols/demangle.h"

namespace zond {
namespace {

std::optional<Caller> caller_without_rules(const StackFrame& frame, const Registers& registers,
                                           const StackMemory& stack, const Architecture& architecture) {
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

// The code that a signal handler returns to.
bool is_signal_return(const StackFrame& frame) {
  constexpr ByteView kOnArm64("\x68\x11\x80\xd2\x01\x00\x00\xd4", 8);    // mov x8, #139; svc #0
  constexpr ByteView kOnX86("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", 9);  // mov $15, %rax; syscall
  const Binary* binary = frame.code.binary;
  if (binary == nullptr || binary->architecture().word_size != 8) return false;
  return binary->elf()
      .code_at(frame.code.address)
      .starts_with(binary->architecture().instruction_set == InstructionSet::arm64 ? kOnArm64 : kOnX86);
}

// arm64's vDSO, musl and Go have no rules for that code. The registers are in struct rt_sigframe.
Caller caller_of_signal(uint64_t signal_frame, const StackMemory& stack, const Architecture& architecture) {
  constexpr uint8_t kPlacesOnX86[] = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16};  // by DWARF's numbers
  const bool is_arm64 = architecture.instruction_set == InstructionSet::arm64;
  Caller caller{.was_interrupted = true};
  const size_t count = is_arm64 ? caller.registers.size() : std::size(kPlacesOnX86) - 1;
  const auto saved = [&](size_t number) {
    return stack.word_at(signal_frame + (is_arm64 ? 312 + 8 * number : 40 + size_t{8} * kPlacesOnX86[number]));
  };
  for (size_t number = 0; number < count; ++number) caller.registers[number] = saved(number);
  caller.return_address = saved(count);
  caller.frame_address = caller.registers[architecture.stack_pointer].value_or(0);
  return caller;
}

const FrameRules* rules_for(const StackFrame& frame) {
  const Binary* binary = frame.code.binary;
  if (binary == nullptr) return nullptr;
  // A call may be its function's last instruction, so a return address is looked up as the byte before it.
  const FrameRules* rules = binary->frame_rules_at(frame.code.address - (frame.is_return_address ? 1 : 0));
  // glibc's rules for clone() stop short of the system call, since they hold for the parent only.
  constexpr ByteView kSystemCall("\x0f\x05", 2);
  const uint64_t before = frame.code.address - kSystemCall.size();
  if (rules != nullptr || frame.is_return_address || !binary->elf().code_at(before).starts_with(kSystemCall))
    return rules;
  return binary->frame_rules_at(before - 1);
}

// Of a thread that was found asleep, only the stack pointer and the program counter are known. Its frame pointer is
// just below the nearest address that follows a call of this very function.
std::optional<uint64_t> search_frame_pointer(const Unwinder& unwinder, const StackFrame& frame, uint64_t stack_pointer,
                                             const StackMemory& stack) {
  constexpr uint64_t kCallSize = 5;
  const Binary* binary = frame.code.binary;
  const auto function = binary != nullptr ? binary->code_range_at(frame.code.address - 1) : std::nullopt;
  if (!function || unwinder.architecture.instruction_set != InstructionSet::x86_64) return std::nullopt;
  for (uint64_t at = stack_pointer + 8; const auto word = stack.word_at(at); at += 8) {
    const CodeAddress code = unwinder.locate(*word);
    if (code.binary != binary) continue;
    const std::vector<Instruction> before = binary->instructions_in({code.address - kCallSize, code.address});
    if (before.size() == 1 && before[0].flow == Instruction::Flow::call && before[0].target == function->start)
      return at - 8;
  }
  return std::nullopt;
}

// Whether the stack is whole, if it ends in this frame although no rule says so.
std::optional<bool> ends_without_rules(const StackFrame& frame, bool has_rules) {
  constexpr uint64_t kLongestEntry = 128;
  const Binary* binary = frame.code.binary;
  if (binary == nullptr) return std::nullopt;
  if (!has_rules && frame.code.address - binary->elf().entry_point() < kLongestEntry) return true;
  const ElfSymbol* function = binary->is_go() ? binary->function_at(frame.code.address) : nullptr;
  std::string_view name = function != nullptr ? function->name : "";
  if (name.starts_with("_rt0_")) return true;
  if (!take_prefix(name, "runtime.")) return std::nullopt;
  name = take_until(name, '.');
  if (name == "goexit" || name == "mstart" || name == "rt0_go" || name == "mcall") return true;
  // These have come from another stack.
  return name == "systemstack" || name == "morestack" || name == "asmcgocall" ? std::optional(false) : std::nullopt;
}

// Without the Thumb bit, or the signature of arm64's pointer authentication.
uint64_t plain_code_address(uint64_t address, const Architecture& architecture) {
  if (architecture.instruction_set == InstructionSet::arm) return address & ~uint64_t{1};
  return architecture.instruction_set == InstructionSet::arm64 ? address & ((uint64_t{1} << 48) - 1) : address;
}

}  // namespace

UnwoundStack Unwinder::unwind(const ThreadSnapshot& thread) const {
  Registers registers = thread.registers;
  const StackMemory stack{registers[architecture.stack_pointer].value_or(0), thread.stack, architecture.word_size};
  std::vector<StackFrame> frames{{thread.program_counter, locate(thread.program_counter)}};
  bool lacks_frame_pointer = !registers[architecture.frame_pointer];
  while (frames.size() < kMostFrames) {
    const StackFrame& frame = frames.back();
    const uint64_t stack_pointer = registers[architecture.stack_pointer].value_or(0);
    const FrameRules* rules = rules_for(frame);
    if (rules != nullptr && rules->is_outermost()) return {std::move(frames), true};
    if (const auto is_whole = ends_without_rules(frame, rules != nullptr)) return {std::move(frames), *is_whole};

    const auto caller = is_signal_return(frame) ? caller_of_signal(stack_pointer, stack, architecture)
                        : rules != nullptr      ? rules->caller(frame.program_counter, registers, stack)
                                                : caller_without_rules(frame, registers, stack, architecture);
    if (!caller && std::exchange(lacks_frame_pointer, false)) {
      registers[architecture.frame_pointer] = search_frame_pointer(*this, frame, stack_pointer, stack);
      continue;
    }
    if (!caller || !caller->return_address) break;
    if (*caller->return_address == 0) return {std::move(frames), rules != nullptr};
    const uint64_t next = restore(plain_code_address(*caller->return_address, architecture), caller->frame_address);
    const CodeAddress code = locate(next);
    if (code.file.empty() || (next == frame.program_counter && caller->frame_address == stack_pointer)) break;
    registers = caller->registers;
    frames.push_back({next, code, !caller->was_interrupted});
  }
  return {std::move(frames), false};
}

std::vector<UserFrame> describe_frame(const StackFrame& frame) {
  const CodeAddress& code = frame.code;
  if (code.file.empty()) return {{.offset = frame.program_counter}};
  if (!code.name.empty()) return {{.function = code.name, .offset = code.address, .object = "jit"}};
  const bool is_bracketed = code.file.starts_with('[') && code.file.ends_with(']');
  UserFrame outer{
      .offset = code.address,
      .object = std::string(is_bracketed ? code.file.substr(1, code.file.size() - 2) : base_name(code.file))};
  if (code.binary == nullptr) return {outer};
  if (is_signal_return(frame)) return {{.function = "sigreturn", .offset = 0, .object = outer.object}};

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
