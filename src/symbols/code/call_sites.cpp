#include "symbols/code/call_sites.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/dwarf_scope.h"

namespace zond {
namespace {

using CodeFlow = Instruction::Flow;

bool is_arm(const Binary& binary) { return binary.architecture().instruction_set == InstructionSet::arm; }

// The function around an address, for the question where a probe on one of its long nops can go.
class NopSurroundings {
 public:
  NopSurroundings(const Binary& binary, uint64_t nop) {
    const auto range = binary.code_range_at(nop);
    code_ = binary.instructions_in(range.value_or(CodeRange{nop, nop + 64}));
    const bool is_leaf = !any([](const Instruction& one) { return one.flow == CodeFlow::call; });
    is_nop_safe_ = range && (!is_leaf || !any([](const Instruction& one) { return one.may_use_red_zone; }));
  }

  bool is_jumped_to(uint64_t address) const {
    return any([&](const Instruction& one) { return one.target == address; });
  }

  // Whether nothing lies below the stack pointer there.
  bool is_nop_safe() const { return is_nop_safe_; }

  const Instruction* ending_at(uint64_t address) const {
    const auto found = std::ranges::find_if(code_, [&](auto& one) { return one.end() == address; });
    return found != code_.end() ? &*found : nullptr;
  }

 private:
  template <typename Test>
  bool any(Test test) const {
    return std::ranges::any_of(code_, test);
  }

  std::vector<Instruction> code_;
  bool is_nop_safe_ = false;
};

// Whether the code at `start` calls one thing and then jumps back to the function's first instruction. A failed bounds
// check has a call of its own before that.
bool restarts_function(const std::vector<Instruction>& code, uint64_t start) {
  bool has_called = false;
  for (const Instruction& instruction : code) {
    if (instruction.address < start || instruction.flow == CodeFlow::onward) continue;
    if (has_called || instruction.flow != CodeFlow::call)
      return has_called && instruction.flow == CodeFlow::jump && instruction.target == code.front().address;
    has_called = true;
  }
  return false;
}

}  // namespace

uint64_t probe_address_at(const Binary& binary, uint64_t address) {
  const ElfSymbol* function = binary.function_at(address);
  const std::string place = function != nullptr ? fmt::format("{}+{:#x} in {}", source_name(function->name),
                                                              address - function->address, binary.name())
                                                : fmt::format("{:#x} in {}", address, binary.name());
  if (is_arm(binary) && (function == nullptr || function->is_thumb)) {
    throw Error(fmt::format("{} {} Thumb code, where the kernel's uprobes never fire and can kill the program", place,
                            function != nullptr ? "is" : "has no symbol, so it may be"),
                "build it with -marm");
  }
  if (binary.elf().code_at(address).empty()) throw Error(place + " is not in the file's code");

  constexpr uint64_t kLookAhead = 64;
  const uint64_t start = function != nullptr ? function->address : address;
  const ByteView code = binary.elf().code_at(start).substr(0, address - start + kLookAhead);
  bool has_arrived = false;
  for (const Instruction& instruction : decode_instructions(binary.architecture(), code, start)) {
    if (instruction.address < address && instruction.end() > address) {
      throw Error(place + " is in the middle of an instruction, where a probe would corrupt the program",
                  fmt::format("instructions start at +{:#x} and +{:#x}", instruction.address - start,
                              instruction.end() - start));
    }
    has_arrived |= instruction.address == address;
    if (!has_arrived) continue;
    if (instruction.may_become_call()) {
      // What comes after it may be the head of a loop, which runs more often.
      const NopSurroundings around(binary, instruction.address);
      if (!around.is_jumped_to(instruction.end())) continue;
      if (instruction.can_be_probed && (around.is_nop_safe() || (function != nullptr && address == start)))
        return instruction.address;
      throw Error(place + " is padding before a loop, where no probe can safely go",
                  "probe the line before it, or one in the loop");
    }
    if (instruction.can_be_probed) return instruction.address;
    if (instruction.flow != CodeFlow::onward) break;
  }
  throw Error(place + " is an instruction that the kernel cannot probe");
}

uint64_t probe_address_from(const Binary& binary, uint64_t address) {
  const std::vector<Instruction> code = binary.instructions_in({address, address + kLongestInstruction});
  const bool is_fit = !code.empty() && code.front().can_be_probed && !code.front().may_become_call();
  return is_fit ? address : probe_address_at(binary, address);
}

uint64_t line_address_at(const Binary& binary, uint64_t address) {
  const std::vector<Instruction> code = binary.instructions_in({address, address + kLongestInstruction});
  if (code.empty() || !code.front().may_become_call()) return address;
  const NopSurroundings around(binary, address);
  const Instruction* before = around.ending_at(address);
  const bool must_move =
      around.is_jumped_to(code.front().end()) && !(around.is_nop_safe() && code.front().can_be_probed);
  const bool can_move = before != nullptr && before->flow == CodeFlow::onward && before->can_be_probed &&
                        !before->may_become_call() && !around.is_jumped_to(address);
  return must_move && can_move ? before->address : address;
}

uint64_t entry_address_of(const Binary& binary, const ElfSymbol& function) {
  if (!binary.is_go()) return function.address;
  constexpr size_t kLongestStackCheck = 8;
  const std::vector<Instruction> code = binary.instructions_of(function);
  uint64_t entry = function.address;
  for (size_t i = 0; i < std::min(code.size(), kLongestStackCheck); ++i) {
    if (code[i].flow == CodeFlow::branch && restarts_function(code, code[i].target)) entry = code[i].end();
  }
  return entry;
}

std::optional<uint64_t> address_after_prologue(const Binary& binary, const ElfSymbol& function) {
  const DebugInfo* debug = binary.debug_info();
  const auto place = debug != nullptr ? debug->function_at(function.address) : std::nullopt;
  if (!place || !keeps_parameters_in_frame(*debug, *place)) return std::nullopt;
  const auto address = debug->end_of_prologue(function.address, function.address + function.size);
  const std::vector<Instruction> code = binary.instructions_of(function);
  // A first statement that is a loop would fire once for each round.
  const auto leads_there = [&](const Instruction& instruction) { return instruction.target == address; };
  return std::ranges::any_of(code, leads_there) ? std::nullopt : address;
}

}  // namespace zond
