#pragma once

#include "resolve/resolve.h"
#include "symbols/code/function_exits.h"

namespace zond {

// Whether its calls are those of goroutines.
bool is_go_code(const Binary& binary, const ElfSymbol& body);

// The fields of a call's key, where `base` is the stack pointer, or what stands for it.
std::vector<FetchArgument> key_arguments(const Architecture& architecture, bool is_in_go, const Operand& base);

// kReturnAddressField, of the call whose frame is at that offset from `base`.
FetchArgument return_address(const Architecture& architecture, int64_t frame_offset, const Operand& base);

// How the end of each call of one function in a program is seen.
class UserReturn {
 public:
  // `entries` are the addresses of all functions that count as this one.
  UserReturn(const Question& question, BinaryFinder& finder, const FoundBinary& found, const ElfSymbol& body,
             const std::set<uint64_t>& entries);

  // Not empty for code that has no return to speak of.
  const std::string& why_none() const { return why_none_; }

  // What holds the result there.
  Operand result_operand() const;

  // Whether the probe of the entry may come after the function's first instruction.
  bool allows_later_entry() const { return uses_return_probe_ || exits_.why_unknown.empty(); }

  // `frame` is the stack pointer as it was before the call, from the registers at the entry's probe.
  void add_to(Site& site, const Location& frame, Findings& findings) const;

 private:
  void add_keys(Site& site, const Location& frame) const;
  void add_instructions(Site& site, Findings& findings) const;
  void add_notes(const std::string& name, Findings& findings) const;
  bool can_have_return_probe() const;

  const FoundBinary& found_;
  const Architecture& architecture_;
  ElfSymbol body_;
  bool is_go_code_;
  std::string why_none_;
  Exits exits_;
  bool uses_return_probe_ = false;
};

// Adds the places that show when an exception or longjmp leaves calls of that binary behind.
void resolve_unwinding(const Resolving& resolving, BinaryFinder& finder, const FoundBinary& found);

}  // namespace zond
