#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text_buffer.h"

namespace zond {

struct KernelSymbol {
  uint64_t address = 0;
  std::string_view name;
  std::string_view module;
  uint32_t size = 0;
  char type = 't';  // as nm gives it

  bool is_code() const { return (type | 32) == 't' || (type | 32) == 'w'; }
};

// The kernel's symbol table. Copies share it.
class KernelSymbols {
 public:
  KernelSymbols() = default;
  KernelSymbols(const KernelSymbols&) = default;  // A move would leave no table.
  KernelSymbols& operator=(const KernelSymbols&) = default;

  // From the text of /proc/kallsyms.
  explicit KernelSymbols(std::string kallsyms) : KernelSymbols(std::move(kallsyms), false) {}

  // From available_filter_functions_addrs. It leaves functions out, so only these very addresses get a name.
  static KernelSymbols from_call_sites(std::string addresses) { return {std::move(addresses), true}; }

  // By address. When the kernel hides addresses they are all 0, and the names are still there.
  const std::vector<KernelSymbol>& all() const { return table_->symbols; }
  bool has_addresses() const { return has_addresses_; }
  bool knows_only_call_sites() const { return only_call_sites_; }
  std::string_view text() const { return table_->text; }

  // The symbol that covers the address, or null.
  const KernelSymbol* find(uint64_t address) const;

  // All names of the symbol's address, its own included. The kernel prints the first.
  std::span<const KernelSymbol> aliases_of(const KernelSymbol& symbol) const;

  // The first symbol of that name, or null. It searches the whole table.
  const KernelSymbol* find_by_name(std::string_view name) const;

  // As the kernel's %ps and %pS print an address: "name [module]" and "name+0x4/0x30 [module]", else "0xffff...".
  void put_name(TextBuffer& out, uint64_t address) const;
  void put_name_and_offset(TextBuffer& out, uint64_t address) const;

 private:
  struct Table {
    std::string text;
    std::vector<KernelSymbol> symbols;
    std::vector<uint64_t> addresses;  // of the symbols, packed for the search
  };

  KernelSymbols(std::string text, bool only_call_sites);
  void index(Table& table);

  std::shared_ptr<const Table> table_ = std::make_shared<Table>();
  bool has_addresses_ = false;
  bool only_call_sites_ = false;
};

// The source-level name of a compiler's clone: "f" for "f.isra.0".
std::string_view without_clone_suffix(std::string_view symbol);

}  // namespace zond
