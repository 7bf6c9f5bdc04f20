#include "symbols/code/unwinding_sites.h"

#include "base/strings.h"

namespace zond {
namespace {

constexpr std::string_view kUnwinders =
    "_Unwind_RaiseException _Unwind_Resume _Unwind_Resume_or_Rethrow _Unwind_ForcedUnwind";
constexpr std::string_view kLongJumps = "longjmp _longjmp siglongjmp __longjmp_chk";

bool is_return(const Instruction& instruction) { return instruction.flow == Instruction::Flow::leave; }

void add_landings(const std::vector<Instruction>& code, std::vector<uint64_t>& landings) {
  for (const Instruction& instruction : code) {
    const bool jumps = instruction.flow == Instruction::Flow::indirect_jump && instruction.slot == 0;
    if ((jumps || is_return(instruction)) && instruction.can_be_probed && !includes(landings, instruction.address))
      landings.push_back(instruction.address);
  }
}

// The C library leaves the jump itself to a helper, which has no exported name and no return.
void add_longjmp_landings(const Binary& binary, const std::vector<Instruction>& code, std::vector<uint64_t>& landings) {
  add_landings(code, landings);
  for (const Instruction& call : code) {
    const auto callee =
        call.flow == Instruction::Flow::call ? binary.elf().unwound_range_at(call.target) : std::nullopt;
    if (!callee || callee->start != call.target) continue;
    const std::vector<Instruction> helper = binary.instructions_in(*callee);
    if (std::ranges::none_of(helper, is_return)) add_landings(helper, landings);
  }
}

}  // namespace

UnwindingSites unwinding_sites_of(const Binary& binary) {
  const std::vector<std::string_view> unwinders = split_words(kUnwinders);
  const std::vector<std::string_view> long_jumps = split_words(kLongJumps);
  UnwindingSites sites;
  for (const ElfSymbol& symbol : binary.elf().symbols()) {
    const bool is_unwinder = includes(unwinders, symbol.name);
    if (!symbol.is_function || (!is_unwinder && !includes(long_jumps, symbol.name))) continue;
    const std::vector<Instruction> code = binary.instructions_of(symbol);
    if (code.empty() || !code.front().can_be_probed || includes(sites.beginnings, symbol.address)) continue;
    sites.beginnings.push_back(symbol.address);
    is_unwinder ? add_landings(code, sites.exception_landings)
                : add_longjmp_landings(binary, code, sites.longjmp_landings);
  }
  return sites;
}

}  // namespace zond
