#pragma once

#include <string>
#include <vector>

#include "symbols/elf/binary_finder.h"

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

// As FoundFunction::name has it.
std::string plain_name(std::string_view symbol);

// `pattern` is a name or a glob: mangled or not, with or without parameters, template arguments or `@VERSION`.
// Aliases are found once. The result is sorted by name, and may be empty.
std::vector<FoundFunction> find_functions(const Binary& binary, std::string_view pattern);

// The same or, where a library has no match, the exported ones of the first library that it loads and that has some.
// Functions move from one library to another, as libpthread's did to libc.
std::pair<FoundBinary, std::vector<FoundFunction>> find_functions_or_where_they_moved(BinaryFinder& finder,
                                                                                      const FoundBinary& binary,
                                                                                      std::string_view pattern);

// The functions that an IFUNC's resolver can choose.
std::vector<ElfSymbol> implementations_of(const Binary& binary, const ElfSymbol& resolver);

// For a pattern that has found nothing.
Error no_such_function(const Binary& binary, std::string_view pattern);

}  // namespace zond
