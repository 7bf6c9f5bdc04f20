#pragma once

#include "symbols/elf/binary.h"

namespace zond {

// Where a call or a jump leads. It has neither of the two if that is decided at run time.
struct CallTarget {
  std::optional<ElfSymbol> function;  // that begins there, in the same binary. It has no name if that is stripped
  std::string_view import;            // the symbol of one that the dynamic linker chooses

  explicit operator bool() const { return function || !import.empty(); }
};

// It looks through the stubs of the procedure linkage table. For a load, it is the function whose address that gives.
CallTarget target_of(const Binary& binary, const Instruction& instruction);

}  // namespace zond
