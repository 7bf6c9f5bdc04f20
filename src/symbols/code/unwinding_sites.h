#pragma once

#include <cstdint>
#include <vector>

#include "symbols/elf/binary.h"

namespace zond {

// Where the unwinder of exceptions, and longjmp, begin and where they have set the stack pointer for good.
// The calls between those two stack pointers will never return.
struct UnwindingSites {
  std::vector<uint64_t> beginnings;
  std::vector<uint64_t> exception_landings;
  std::vector<uint64_t> longjmp_landings;
};

// Empty for a binary that has neither.
UnwindingSites unwinding_sites_of(const Binary& binary);

}  // namespace zond
