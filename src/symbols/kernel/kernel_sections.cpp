#include "symbols/kernel/kernel_sections.h"

#include "base/strings.h"

namespace zond {
namespace {

// kallsyms calls a module's per-CPU variables absolute, and on older x86 kernels all of them. The table has none of
// those.
bool is_listed_as_absolute(std::string_view kallsyms, std::string_view name, std::string_view module) {
  const std::string word = " " + std::string(name);
  for (size_t at = 0; (at = kallsyms.find(word, at + 1)) != kallsyms.npos;) {
    std::string_view rest = kallsyms.substr(at + word.size());
    const std::string_view owner = take_until(rest, '\n');
    const bool is_meant =
        module.empty() ? owner.empty() || owner.starts_with('\t') : owner == "\t[" + std::string(module) + "]";
    if ((kallsyms[at - 1] | 32) == 'a' && is_meant) return true;
  }
  return false;
}

}  // namespace

KernelSection::KernelSection(std::span<const KernelSymbol> symbols, std::string_view start, std::string_view end) {
  for (const KernelSymbol& symbol : symbols) {
    if (symbol.name == start && symbol.module.empty()) start_ = &symbol;
    if (symbol.name == end && symbol.module.empty()) end_ = &symbol;
    if (is_known()) return;
  }
}

bool is_per_cpu_variable(const KernelSymbols& symbols, std::string_view variable, std::string_view module) {
  const KernelSection originals(symbols.all(), "__per_cpu_start", "__per_cpu_end");
  if (take_prefix(variable, "0x")) return originals.holds(parse_number(variable, 16).value_or(0));
  for (const KernelSymbol& symbol : symbols.all()) {
    if (symbol.name == variable && (module.empty() || symbol.module == module)) return originals.holds(symbol);
  }
  return is_listed_as_absolute(symbols.text(), variable, module);
}

}  // namespace zond
