#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/value_style.h"
#include "symbols/elf/elf_file.h"
#include "symbols/values/location.h"

namespace zond {

// One place where a program fires a USDT probe. A probe that is used or inlined in several places has several.
struct UsdtSite {
  std::string provider;
  std::string name;
  uint64_t address = 0;
  uint64_t semaphore = 0;             // its address; 0 if there is none
  std::vector<std::string> operands;  // as the assembler wrote them: "-4@112(%rsp)"
};

struct UsdtArgument {
  Location location;
  ValueStyle style;
};

// From .note.stapsdt. Throws Error if a note is damaged.
std::vector<UsdtSite> usdt_sites(const ElfFile& elf);

std::vector<std::string> split_usdt_operands(std::string_view text);

// Where a variable is that an operand names, as in `counter(%rip)`.
using SymbolLocator = std::function<Location(std::string_view symbol)>;

// An operand that no probe can fetch gives an unknown location.
UsdtArgument parse_usdt_operand(std::string_view operand, const Architecture& architecture,
                                const SymbolLocator& locate);

}  // namespace zond
