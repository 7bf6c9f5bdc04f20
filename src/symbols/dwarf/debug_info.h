#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "symbols/dwarf/dwarf_types.h"
#include "symbols/elf/elf_file.h"

struct Dwfl;
struct Dwfl_Module;

namespace zond {

// An address, and whose code it is. The two functions are addresses of DWARF entries.
struct CodePlace {
  uint64_t address = 0;
  const void* function = nullptr;  // the one with the stack frame
  const void* instance = nullptr;  // the same, or a copy of another that is inlined in it
};

struct InlinedCopy {
  CodePlace entry;
  std::string symbol;  // mangled if it has such a name, else with its namespaces and classes
};

struct SourceLine {
  std::string file;
  int line = 0;

  bool operator<(const SourceLine& other) const { return file != other.file ? file < other.file : line < other.line; }
};

struct SourceFrame {
  std::string function;  // empty for the outermost, whose name the symbol table has
  SourceLine position;
};

// The functions and lines that DWARF describes.
class DebugInfo {
 public:
  // `shared` holds what dwz has moved out of `elf`, and may be null. Throws Error.
  DebugInfo(const ElfFile& elf, const ElfFile* shared);
  ~DebugInfo();
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;

  Dwarf* handle() const { return dwarf_; }
  const DwarfTypes& types() const { return *types_; }

  // A kernel module has no addresses until it is laid out. These are its symbols in the layout that is used here.
  std::vector<ElfSymbol> laid_out_symbols() const;

  std::optional<CodePlace> function_at(uint64_t address) const;
  std::string name_of(const CodePlace& place) const;
  Prototype prototype_of(const CodePlace& place) const;

  // The first call reads all the debug information.
  const std::vector<InlinedCopy>& inlined_copies() const;

  // Where the line starts in each function, and each inlined copy, that has code for it. `file` is the end of a path.
  // Throws Error, which names the nearest lines that have code.
  std::vector<CodePlace> places_of_line(std::string_view file, int line) const;

  // The lines with code in the files that match a glob, or in a range of addresses.
  std::vector<SourceLine> lines_in(std::string_view file_pattern) const;
  std::vector<SourceLine> lines_between(uint64_t start, uint64_t end) const;

  // The address of a function's first statement.
  std::optional<uint64_t> end_of_prologue(uint64_t start, uint64_t end) const;

  // The inlined functions at an address, innermost first, and then the function that they are in.
  std::vector<SourceFrame> frames_at(uint64_t address) const;

 private:
  struct EntryRange {
    uint64_t start, end;
    const void* entry;
  };

  static const void* entry_over(const std::vector<EntryRange>& ranges, uint64_t address);
  const void* unit_at(uint64_t address) const;
  std::vector<const void*> functions_at(uint64_t address) const;  // outermost first
  std::optional<CodePlace> place_in_file(uint64_t address, std::string_view path, int line) const;

  std::string name_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> layout_;
  Dwfl_Module* module_ = nullptr;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> shared_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> owned_;
  Dwarf* dwarf_ = nullptr;
  std::unique_ptr<DwarfTypes> types_;
  mutable std::vector<EntryRange> units_;
  mutable std::unordered_map<const void*, std::vector<EntryRange>> functions_by_unit_;
  mutable std::optional<std::vector<InlinedCopy>> inlined_;
};

}  // namespace zond
