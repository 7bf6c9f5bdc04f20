// An ELF file, which any user may run while root profiles: its symbols, notes, tables and machine code.
#include "fuzzing.h"
#include "symbols/code/call_sites.h"
#include "symbols/code/call_targets.h"
#include "symbols/code/function_exits.h"
#include "symbols/code/unwinder.h"
#include "symbols/code/unwinding_sites.h"
#include "symbols/elf/usdt.h"
#include "unit/support/no_files.h"

namespace zond {
namespace {

// Its own bytes serve as the stack.
void unwind_from(const Binary& binary, uint64_t address) {
  ThreadSnapshot thread{.program_counter = address, .stack = binary.elf().image()};
  thread.registers.fill(0x7000);
  const Unwinder unwinder{binary.architecture(),
                          [&](uint64_t at) {
                            return CodeAddress{&binary, at, "input"};
                          },
                          [](uint64_t return_address, uint64_t) { return return_address; }};
  for (const StackFrame& frame : unwinder.unwind(thread).frames) describe_frame(frame);
}

void examine_function(const FoundBinary& file, const ElfSymbol& function) {
  const Binary& binary = *file.binary;
  unwind_from(binary, function.address + function.size / 2);
  try {
    for (const Instruction& departure : find_own_exits(file, function).departures) target_of(binary, departure);
    entry_address_of(binary, function);
    probe_address_at(binary, function.address + function.size / 2);
  } catch (const Error&) {
    return;
  }
}

void examine_program(const FoundBinary& file) {
  constexpr size_t kMostExamined = 16;
  const Binary& binary = *file.binary;
  binary.elf().build_id();
  dependencies_of(binary.elf());
  size_t examined = 0;
  for (const ElfSymbol& symbol : binary.symbols()) {
    if (symbol.is_function && examined++ < kMostExamined) examine_function(file, symbol);
  }
  unwinding_sites_of(binary);
  for (const UsdtSite& site : usdt_sites(binary.elf())) {
    for (const std::string& operand : site.operands)
      parse_usdt_operand(operand, binary.architecture(), [](std::string_view) { return Location(); });
  }
}

}  // namespace
}  // namespace zond

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace zond;
  ::unsetenv("DEBUGINFOD_URLS");
  NoFiles files;
  try {
    auto elf = std::make_unique<ElfFile>(make_memory_file(as_text(data, size), "the program"), "input");
    examine_program({std::make_shared<Binary>(files, RootedPath{"", "/input"}, std::move(elf))});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
