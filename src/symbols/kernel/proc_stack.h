#pragma once

#include "symbols/kernel/kernel_symbols.h"

namespace zond {

// Turns texts of /proc/PID/stack back into addresses, with one search of the symbols. A frame without one is 0.
std::vector<std::vector<uint64_t>> parse_proc_stacks(const std::vector<std::string_view>& texts,
                                                     const KernelSymbols& symbols);

}  // namespace zond
