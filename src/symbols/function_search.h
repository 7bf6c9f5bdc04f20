#pragma once

#include <string>
#include <vector>

#include "symbols/binary.h"

namespace zond {

// A function of a binary, as its source knows it, and all the code that a call of it can start at.
struct FoundFunction {
  std::string name;               // "net::Connection::send"
  std::string signature;          // with its parameters if it is overloaded, else the name again
  std::vector<ElfSymbol> bodies;  // several for clones, static namesakes and an IFUNC's implementations
  std::vector<CodePlace> inlined;
  bool is_ifunc = false;
  bool is_by_glob = false;
};

// `pattern` is a name or a glob: mangled or not, with or without parameters, template arguments or `@VERSION`.
// Aliases are found once. The result is sorted by name, and may be empty.
std::vector<FoundFunction> find_functions(const Binary& binary, std::string_view pattern);

// For a pattern that has found nothing.
Error no_such_function(const Binary& binary, std::string_view pattern);

}  // namespace zond
