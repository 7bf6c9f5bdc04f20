// The small parsers, which in a file lie behind compression: pages, header_page, kallsyms and zond's notes.
#include "fuzzing.h"
#include "recording/dat/notes.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace zond;
  const std::string_view input = as_text(data, size);
  for (const PageLayout& layout : {PageLayout{}, PageLayout{true, 4, 12}}) {
    for (PageReader page(input, layout); page.next();) {
      if (page.record().end() > input.end()) __builtin_trap();
    }
  }
  TraceInfo info;
  info.symbols = KernelSymbols(std::string(input));
  TextBuffer text;
  for (const KernelSymbol& symbol : info.symbols.all()) info.symbols.put_name_and_offset(text, symbol.address + 1);
  try {
    RecordingFacts facts;
    apply_notes(input, info, facts);
    PageLayout::parse(input, false);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
