#include "symbols/code/call_targets.h"

#include <algorithm>

namespace zond {
namespace {

CallTarget function_starting_at(const Binary& binary, uint64_t address) {
  if (const ElfSymbol* function = binary.function_at(address))
    return function->address == address ? CallTarget{*function} : CallTarget();
  const bool is_function = !binary.elf().code_at(address).empty() && binary.starts_function(address);
  return is_function ? CallTarget{ElfSymbol{.address = address, .is_function = true}} : CallTarget();
}

CallTarget content_of_slot(const Binary& binary, uint64_t slot) {
  const Import* import = binary.import_at(slot);
  if (import == nullptr) return {};
  if (import->address != 0) return function_starting_at(binary, import->address);
  if (import->resolver != 0) {
    const ElfSymbol* resolver = binary.function_at(import->resolver);
    return resolver != nullptr ? CallTarget{.import = resolver->name} : CallTarget();
  }
  // A library calls even its own exported functions that way.
  const ElfSymbol* own = binary.exported_function(import->symbol);
  return own != nullptr && !own->is_ifunc ? CallTarget{*own} : CallTarget{.import = import->symbol};
}

// 0 if it is no stub.
uint64_t slot_of_stub(const Binary& binary, uint64_t address) {
  constexpr uint64_t kLongestStub = 24;
  const auto holds_it = [&](const char* name) {
    const auto section = binary.elf().section(name);
    return section && address - section->address < section->bytes.size();
  };
  if (binary.function_at(address) != nullptr) return 0;
  for (const Instruction& instruction : binary.instructions_in({address, address + kLongestStub})) {
    if (instruction.flow == Instruction::Flow::onward) continue;
    const bool is_stub =
        instruction.slot != 0 && std::ranges::any_of(std::array{".plt", ".plt.sec", ".plt.got", ".iplt"}, holds_it);
    return is_stub ? instruction.slot : 0;
  }
  return 0;
}

}  // namespace

CallTarget target_of(const Binary& binary, const Instruction& instruction) {
  const uint64_t slot = instruction.target != 0 ? slot_of_stub(binary, instruction.target) : instruction.slot;
  return slot != 0 || instruction.target == 0 ? content_of_slot(binary, slot)
                                              : function_starting_at(binary, instruction.target);
}

}  // namespace zond
