#pragma once

#include <span>
#include <string_view>

#include "symbols/kernel/kernel_symbols.h"

namespace zond {

// The part of the kernel's image between two symbols. It is empty if the table lacks one of them.
class KernelSection {
 public:
  KernelSection(std::span<const KernelSymbol> symbols, std::string_view start, std::string_view end);

  bool is_known() const { return start_ != nullptr && end_ != nullptr; }
  bool holds(uint64_t address) const { return is_known() && address >= start_->address && address < end_->address; }

  // The symbol must be one of the table's, which is in order even when its addresses are hidden.
  bool holds(const KernelSymbol& symbol) const {
    if (!is_known() || !symbol.module.empty()) return false;
    return symbol.address != 0 ? holds(symbol.address) : &symbol >= start_ && &symbol < end_;
  }

 private:
  const KernelSymbol* start_ = nullptr;
  const KernelSymbol* end_ = nullptr;
};

// Whether the name, or the address in hex, is a per-CPU variable's. No CPU's copy is at the address of such a symbol.
// An empty `module` stands for any.
bool is_per_cpu_variable(const KernelSymbols& symbols, std::string_view variable, std::string_view module = {});

}  // namespace zond
