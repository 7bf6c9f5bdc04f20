#include "symbols/kernel/kernel_symbols.h"

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "symbols/kernel/kernel_sections.h"

namespace zond {
namespace {

constexpr uint64_t kLargestSymbol = 16 * kMebibyte;
constexpr uint64_t kSmallestPage = 4096;

// "ffffffff81000000 T name\t[module]"; the list of call sites has no type.
bool parse_symbol_line(std::string_view line, bool has_type, KernelSymbol& symbol) {
  const bool is_high = has_prefix(line, "ffffffff") && line.find(' ') == 16;  // as nearly all are
  const char* end = std::from_chars(line.data() + (is_high ? 8 : 0), line.data() + line.size(), symbol.address, 16).ptr;
  if (is_high) symbol.address |= 0xffffffff00000000;
  const size_t digits = end - line.data();
  const size_t name_start = digits + (has_type ? 3 : 1);
  if (digits == 0 || line.size() <= name_start || *end != ' ') return false;
  if (has_type) symbol.type = end[1];
  line.remove_prefix(name_start);
  if (line.back() == ']') {
    const size_t open = line.rfind('[');
    if (open == line.npos) return false;
    symbol.module = line.substr(open + 1, line.size() - open - 2);
    line = trim(line.substr(0, open));
  }
  symbol.name = line;
  // Absolute symbols are not places, and ARM's "$x" and "$d" only mark code and data.
  return !line.empty() && (symbol.type | 32) != 'a' && line.front() != '$';
}

std::vector<KernelSymbol> parse_symbols(std::string_view text, bool has_type) {
  std::vector<KernelSymbol> symbols;
  symbols.reserve(text.size() / 32);
  while (!text.empty()) {
    if (!parse_symbol_line(take_until(text, '\n'), has_type, symbols.emplace_back())) symbols.pop_back();
  }
  return symbols;
}

// Some kernels type their variables as text, so the sections decide what is code.
void correct_types(std::vector<KernelSymbol>& symbols) {
  const KernelSection data(symbols, "_etext", "_end");
  if (!data.is_known()) return;
  const KernelSection init_code(symbols, "_sinittext", "_einittext");
  for (KernelSymbol& symbol : symbols) {
    if (symbol.is_code() && data.holds(symbol) && !init_code.holds(symbol)) symbol.type = 'd';
  }
}

// A module's code, constants and variables are allocated apart, and others' unnamed code may lie between any two such
// regions: BPF programs, and ftrace's trampolines.
bool share_a_region(const KernelSymbol& a, const KernelSymbol& b) {
  if (a.module != b.module) return false;
  return a.module.empty() || (a.is_code() ? b.is_code() : (a.type | 32) == (b.type | 32));
}

void put_module(TextBuffer& out, const KernelSymbol& symbol) {
  if (symbol.module.empty()) return;
  out.put(" [");
  out.put_printable(symbol.module);
  out.put(']');
}

void put_address(TextBuffer& out, uint64_t address) {
  out.put("0x");
  out.put_hex(address);
}

}  // namespace

KernelSymbols::KernelSymbols(std::string text, bool only_call_sites) : only_call_sites_(only_call_sites) {
  auto table = std::make_shared<Table>();
  table->text = std::move(text);
  table->symbols = parse_symbols(table->text, !only_call_sites);
  index(*table);
  correct_types(table->symbols);
  table_ = std::move(table);
}

void KernelSymbols::index(Table& table) {
  std::vector<KernelSymbol>& symbols = table.symbols;
  // The kernel's own symbols come sorted, and only the modules' after them need the work.
  const auto by_address = [](const KernelSymbol& a, const KernelSymbol& b) { return a.address < b.address; };
  const auto unsorted = std::is_sorted_until(symbols.begin(), symbols.end(), by_address);
  std::stable_sort(unsorted, symbols.end(), by_address);
  std::inplace_merge(symbols.begin(), unsorted, symbols.end(), by_address);

  has_addresses_ = !symbols.empty() && symbols.back().address != 0;
  if (!has_addresses_) return;

  table.addresses.resize(symbols.size());
  const KernelSymbol* next = nullptr;
  for (size_t i = symbols.size(); i-- > 0;) {
    KernelSymbol& symbol = symbols[i];
    if (i + 1 < symbols.size() && symbols[i + 1].address != symbol.address) next = &symbols[i + 1];
    const uint64_t distance = next == nullptr ? kLargestSymbol : next->address - symbol.address;
    const bool is_last = distance >= kLargestSymbol || !share_a_region(symbol, *next);
    const uint64_t rest_of_page = kSmallestPage - symbol.address % kSmallestPage;
    symbol.size = only_call_sites_ ? 1 : is_last ? std::min(distance, rest_of_page) : distance;
    table.addresses[i] = symbol.address;
  }
}

const KernelSymbol* KernelSymbols::find(uint64_t address) const {
  const std::vector<uint64_t>& addresses = table_->addresses;
  size_t i = std::upper_bound(addresses.begin(), addresses.end(), address) - addresses.begin();
  if (i-- == 0 || addresses[i] == 0) return nullptr;
  while (i > 0 && addresses[i - 1] == addresses[i]) --i;  // Of aliases, the kernel prints the first.
  return address - addresses[i] < all()[i].size ? &all()[i] : nullptr;
}

std::span<const KernelSymbol> KernelSymbols::aliases_of(const KernelSymbol& symbol) const {
  const KernelSymbol* first = &symbol;
  const KernelSymbol* last = &symbol;
  while (symbol.address != 0 && first != &all().front() && (first - 1)->address == symbol.address) --first;
  while (symbol.address != 0 && last != &all().back() && (last + 1)->address == symbol.address) ++last;
  return {first, last + 1};
}

const KernelSymbol* KernelSymbols::find_by_name(std::string_view name) const {
  const auto found = std::ranges::find_if(all(), [&](const KernelSymbol& symbol) { return symbol.name == name; });
  return found == all().end() ? nullptr : &*found;
}

void KernelSymbols::put_name(TextBuffer& out, uint64_t address) const {
  const KernelSymbol* symbol = find(address);
  if (symbol == nullptr) return put_address(out, address);
  out.put_printable(symbol->name);
  put_module(out, *symbol);
}

void KernelSymbols::put_name_and_offset(TextBuffer& out, uint64_t address) const {
  const KernelSymbol* symbol = find(address);
  if (symbol == nullptr || only_call_sites_) return put_name(out, address);
  out.put_printable(symbol->name);
  out.put('+');
  put_address(out, address - symbol->address);
  out.put('/');
  put_address(out, symbol->size);
  put_module(out, *symbol);
}

std::string_view without_clone_suffix(std::string_view symbol) { return symbol.substr(0, symbol.find('.')); }

}  // namespace zond
