#pragma once

#include <string>
#include <vector>

#include "symbols/binary.h"

// Where probes can go in user code without harming it.
namespace zond {

// The address itself, or the first instruction after it that can take a uprobe, if nothing between changes the flow.
// Throws Error for Thumb code, for the middle of an instruction, and where there is no such instruction.
uint64_t probe_address_at(const Binary& binary, uint64_t address);

// Where each call of a function passes once, with its arguments as they came. That is its first instruction, but in
// Go, which starts a function again after it has grown the stack.
uint64_t entry_address_of(const Binary& binary, const ElfSymbol& function);

// The first statement of a function that is not optimised, where its parameters are in its frame; else nothing.
std::optional<uint64_t> address_after_prologue(const Binary& binary, const ElfSymbol& function);

struct ExitSite {
  uint64_t address = 0;
  bool is_tail_call = false;  // it jumps to code that cannot be followed, so the result is not there yet
};

// How the end of a call can be seen. A return probe replaces the return address on the stack, which kills a program
// that reads it: Go when it moves a stack, C++ and Rust when they unwind. On 32-bit ARM it also comes back to a
// Thumb caller in the wrong instruction set. There the return instructions are probed.
struct Exits {
  enum class Method : uint8_t { return_probe, instructions, none };

  Method method = Method::none;
  std::vector<ExitSite> sites;
  bool is_by_goroutine = false;  // the call may end on another thread, with its stack elsewhere
  bool is_by_order = false;      // the stack pointer is not back yet at a return, so that cannot name the call
  std::string why_none;
};

class ExitFinder {
 public:
  explicit ExitFinder(const Binary& binary);

  Exits exits_of(const ElfSymbol& function) const;

 private:
  Exits return_instructions(const ElfSymbol& function) const;

  const Binary& binary_;
  bool may_unwind_;
};

}  // namespace zond
