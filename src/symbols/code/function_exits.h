#pragma once

#include <set>
#include <string>
#include <vector>

#include "symbols/elf/binary_finder.h"

// Where a call of a program's function ends. The kernel's return probe would replace the return address, in every
// process that maps the file, and no look at the code can show that none of them reads it or switches stacks.
// A probe on a return instruction changes nothing that the program can see.
namespace zond {

struct ExitSite {
  FoundBinary file;
  uint64_t address = 0;
  bool is_return = true;   // else the call goes on where it cannot be followed, as through a pointer
  bool is_shared = false;  // it is in a function that was jumped to, whose own calls end there too
  uint32_t popped = 0;
};

struct Exits {
  std::vector<ExitSite> sites;          // none if the function never returns
  std::string why_unknown;              // if its code could not be read
  std::set<std::string> imports;        // that it jumps to, as "memcpy in libc.so.6"
  std::vector<Instruction> departures;  // see find_own_exits()
  bool jumps_to_itself = false;
  bool may_return_unseen = false;

  bool can_all_be_seen() const;
};

// Follows the function's code through its cold parts and tail calls, also into other libraries.
// `entries` are where the functions that count as this one begin, `program` the command that is to run, if any.
Exits find_exits(BinaryFinder& finder, const FoundBinary& file, const ElfSymbol& function,
                 const std::set<uint64_t>& entries, const std::string& program);

// The same for the function's own code and its cold parts. It follows no jump to another function, and gives those
// as departures, with its calls and with its loads from the global offset table.
Exits find_own_exits(const FoundBinary& file, const ElfSymbol& function);

}  // namespace zond
