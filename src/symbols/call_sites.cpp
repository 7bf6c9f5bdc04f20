#include "symbols/call_sites.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_scope.h"
#include "symbols/go_binary.h"

namespace zond {
namespace {

using CodeFlow = Instruction::Flow;

constexpr size_t kMostFollowedFunctions = 8;

// They keep their return address to come back to it later, find their caller by it, or call back into code that throws.
bool reads_return_address(std::string_view name) {
  constexpr std::string_view kNames =
      "setjmp sigsetjmp getcontext swapcontext vfork clone clone3 dlopen dlmopen dlsym dlvsym backtrace mcount "
      "fentry__ "
      "qsort qsort_r bsearch pthread_once pthread_once_slow call_once dl_iterate_phdr pthread_exit";
  while (take_prefix(name, "_")) continue;
  take_prefix(name, "libc_");
  return includes(split_words(kNames), name) || name.starts_with("Unwind_") || name.starts_with("dl_runtime_");
}

bool is_arm(const Binary& binary) { return binary.architecture().instruction_set == InstructionSet::arm; }

Exits no_exits(std::string why) { return {.why_none = std::move(why)}; }

// Whether the code at `start` calls something and then jumps back to the function's first instruction.
bool restarts_function(const std::vector<Instruction>& code, uint64_t start) {
  bool has_called = false;
  for (const Instruction& instruction : code) {
    if (instruction.address < start || instruction.flow == CodeFlow::onward) continue;
    if (instruction.flow != CodeFlow::call) {
      return has_called && instruction.flow == CodeFlow::jump && instruction.target == code.front().address;
    }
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
    if (has_arrived && instruction.can_be_probed) return instruction.address;
    if (has_arrived && instruction.flow != CodeFlow::onward) break;
  }
  throw Error(place + " is an instruction that the kernel cannot probe");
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
  return std::any_of(code.begin(), code.end(), leads_there) ? std::nullopt : address;
}

ExitFinder::ExitFinder(const Binary& binary) : binary_(binary) {
  const std::vector<ElfSymbol>& symbols = binary.symbols();
  may_unwind_ = binary.elf().imports("__gxx_personality_v0") || binary.elf().imports("swapcontext") ||
                std::any_of(symbols.begin(), symbols.end(), [](const ElfSymbol& symbol) {
                  return symbol.is_function && (symbol.name.starts_with("_Z") || is_rust_symbol(symbol.name));
                });
}

Exits ExitFinder::exits_of(const ElfSymbol& function) const {
  const bool is_started = function.address == binary_.elf().entry_point() || function.name == "__restore_rt";
  if (is_started || contains(fragment_suffix(function.name), ".cold")) return no_exits("it is jumped to, not called");
  const ElfSymbol* best_known = binary_.function_at(function.address);
  const bool is_delicate =
      reads_return_address(function.name) || (best_known != nullptr && reads_return_address(best_known->name));
  const bool is_plain = !binary_.is_go() && !may_unwind_ && !is_delicate;
  if (is_plain && !is_arm(binary_)) return {Exits::Method::return_probe};

  const std::string danger = is_plain          ? "a return probe would crash a caller in Thumb code"
                             : binary_.is_go() ? "a return probe would crash a Go program"
                             : may_unwind_
                                 ? "a return probe would abort the program at an exception or a switch of stacks"
                                 : "a return probe would break it, as it uses its own return address";
  if (is_arm(binary_) && !is_plain)
    return no_exits(danger + ", and on 32-bit ARM zond cannot tell which call a return instruction ends");
  const bool is_go_code = binary_.is_go() && contains(function.name, ".") && !function.name.ends_with(".abi0");
  if (is_go_code && !go_uses_registers(binary_.elf()))
    return no_exits(danger + ", and the other way needs Go 1.18 or later");
  Exits exits = return_instructions(function);
  exits.is_by_goroutine = is_go_code;
  exits.is_by_order = is_arm(binary_);
  return exits.method != Exits::Method::none ? exits : no_exits(danger + ", and " + exits.why_none);
}

Exits ExitFinder::return_instructions(const ElfSymbol& function) const {
  Exits exits{Exits::Method::instructions};
  const Architecture& architecture = binary_.architecture();
  const auto has_frame_at = [&](uint64_t address) {
    const Location frame = binary_.frame_address_at(address);
    return frame.is_known() && (frame.operand != architecture.fetch_register(architecture.stack_pointer) ||
                                frame.offset != architecture.return_address_size());
  };

  // A call goes on in the function's cold part, and in what it jumps to in place of a last call.
  std::vector<ElfSymbol> parts{function};
  for (size_t i = 0; i < parts.size(); ++i) {
    const ElfSymbol part = parts[i];
    const std::vector<Instruction> code = binary_.instructions_of(part);
    if (code.empty() || code.back().end() != part.address + part.size) return no_exits("its code cannot be decoded");
    for (const Instruction& instruction : code) {
      if (is_arm(binary_) && (part.is_thumb || instruction.flow == CodeFlow::table_jump))
        return no_exits("its code cannot be followed");
      const auto covers_target = [&](const ElfSymbol& known) {
        return instruction.target - known.address < known.size;
      };
      bool is_tail_call = instruction.flow == CodeFlow::indirect_jump;
      if ((instruction.flow == CodeFlow::jump || instruction.flow == CodeFlow::branch) &&
          std::none_of(parts.begin(), parts.end(), covers_target)) {
        const ElfSymbol* next = binary_.function_at(instruction.target);
        // Go's calls are told apart by goroutine alone, so another function's return would be taken for this one's.
        if (next != nullptr && next->size > 0 && parts.size() < kMostFollowedFunctions && !binary_.is_go()) {
          parts.push_back(*next);
        } else {
          is_tail_call = instruction.flow == CodeFlow::jump;
        }
      }
      is_tail_call = is_tail_call && !has_frame_at(instruction.address);
      if (instruction.flow != CodeFlow::leave && !is_tail_call) continue;
      if (!instruction.can_be_probed) return no_exits("the kernel cannot probe its return instruction");
      exits.sites.push_back({instruction.address, is_tail_call});
    }
  }
  return exits.sites.empty() ? no_exits("it never returns") : exits;
}

}  // namespace zond
