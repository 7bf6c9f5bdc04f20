#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "symbols/code/frame_rules.h"
#include "symbols/code/machine_code.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/elf/dynamic_linking.h"
#include "symbols/elf/elf_file.h"
#include "symbols/file_source.h"
#include "symbols/values/source_scope.h"

struct Dwarf_CFI_s;

namespace zond {

using CallFrame = std::unique_ptr<Dwarf_Frame_s, void (*)(void*)>;

// A program, library, kernel or module, with its debug file. Each part is read when it is first needed.
class Binary {
 public:
  Binary(FileSource& files, RootedPath path, std::unique_ptr<ElfFile> elf, bool is_kernel = false);
  ~Binary();

  const ElfFile& elf() const { return *elf_; }
  const Architecture& architecture() const { return elf_->architecture(); }
  const std::string& name() const { return elf_->name(); }
  const RootedPath& path() const { return path_; }
  bool is_go() const { return is_go_; }
  // Unlike its address, no later binary has it.
  uint64_t serial() const { return serial_; }

  // By address, the best known name first.
  const std::vector<ElfSymbol>& symbols() const;

  // The function that covers an address, by the best known of its names; null if there is none.
  const ElfSymbol* function_at(uint64_t address) const;

  // The current version of a function that it offers to others; null if it has none of that name.
  const ElfSymbol* exported_function(std::string_view name) const;

  // The function that covers an address by the unwind tables, which a stripped binary has too, or else by the symbols.
  std::optional<CodeRange> code_range_at(uint64_t address) const;

  // What the slot at that address is filled with; null if it is none of the global offset table.
  const Import* import_at(uint64_t slot) const;

  std::vector<Instruction> instructions_of(const ElfSymbol& function) const;
  std::vector<Instruction> instructions_in(const CodeRange& range) const;

  // Null if neither it nor a debug file has DWARF.
  const DebugInfo* debug_info() const;

  // The same, or an Error that says what it is needed for and how to get it.
  const DebugInfo& require_debug_info(std::string_view purpose) const;

  // How to find the caller from this address; null if the binary does not say.
  CallFrame call_frame_at(uint64_t address) const;

  // The same, ready to be applied. It is valid until the next call.
  const FrameRules* frame_rules_at(uint64_t address) const;

  // Whether the call frame information shows a function's first instruction here, for code without symbols.
  bool starts_function(uint64_t address) const;

  // The stack pointer as it was before the call, from the registers at this address.
  Location frame_address_at(uint64_t address) const;

  // A variable at `address`, as a probe at `probe_address` can fetch it.
  Location locate_static(uint64_t address, uint64_t probe_address) const;

  // The names that are visible at a place. At a function's entry, arguments are where the caller has put them.
  SourceScope scope_at(const CodePlace& place, bool is_entry) const;

 private:
  const ElfFile* debug_file() const;
  std::unique_ptr<ElfFile> open_by_build_id(const std::string& build_id) const;
  std::unique_ptr<ElfFile> open_by_debug_link() const;
  std::unique_ptr<ElfFile> fetch_by_build_id(const std::string& build_id) const;
  std::unique_ptr<ElfFile> open_shared_debug_file(const ElfFile& with_dwarf) const;
  const ElfSymbol* symbol_at(uint64_t address, bool is_function) const;

  FileSource& files_;
  RootedPath path_;
  std::unique_ptr<ElfFile> elf_;
  bool is_kernel_;
  bool is_go_;
  uint64_t serial_;
  mutable std::optional<std::unique_ptr<ElfFile>> debug_file_;
  mutable std::unique_ptr<ElfFile> shared_debug_file_;
  mutable std::optional<std::unique_ptr<DebugInfo>> debug_info_;
  mutable std::optional<std::vector<ElfSymbol>> symbols_;
  mutable std::optional<std::unordered_map<uint64_t, Import>> imports_;
  mutable std::optional<std::unordered_map<std::string_view, const ElfSymbol*>> exports_;
  mutable std::optional<Dwarf_CFI_s*> exception_frames_;
  mutable std::unordered_map<uint64_t, std::optional<FrameRules>> frame_rules_;
};

// Whether `a` is the better known of two names for one function: "read" and not "__libc_read".
bool is_better_name(const ElfSymbol& a, const ElfSymbol& b);

}  // namespace zond
