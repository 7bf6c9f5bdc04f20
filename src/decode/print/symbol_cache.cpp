#include "decode/print/symbol_cache.h"

namespace zond {

void SymbolCache::reset() {
  table_ = symbols_.all().data();
  entries_.assign(size_t{1} << kIndexBits, {});
}

void SymbolCache::look_up(TextBuffer& out, uint64_t address, Style style, Entry& entry) const {
  const size_t start = out.size();
  if (style == Style::name_and_offset) {
    symbols_.put_name_and_offset(out, address);
  } else if (const KernelSymbol* symbol = style == Style::bare_name ? symbols_.find(address) : nullptr) {
    out.put_printable(symbol->name);
  } else {
    symbols_.put_name(out, address);
  }
  const std::string_view text = out.view().substr(start);
  if (text.size() > sizeof entry.text) return;
  entry.length = text.copy(entry.text, text.size());
  entry.style = style;
  entry.address = address;
}

}  // namespace zond
