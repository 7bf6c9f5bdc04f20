#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/file.h"
#include "symbols/architecture.h"

struct Elf;
struct Elf_Scn;

namespace zond {

struct ElfSymbol {
  std::string_view name;
  std::string_view version;
  uint64_t address = 0;
  uint64_t size = 0;
  bool is_function = false;
  bool is_ifunc = false;
  bool is_thumb = false;
  bool is_exported = false;     // it is in the dynamic symbol table
  bool is_old_version = false;  // `name@VERSION`, kept for old programs, and not `name@@VERSION`
};

struct ElfSection {
  uint64_t address = 0;
  ByteView bytes;
};

struct CodeRange {
  uint64_t start = 0;
  uint64_t end = 0;
  bool has_handlers = false;  // for exceptions, which nothing in it jumps to
};

struct ElfNote {
  std::string_view owner;
  uint32_t type = 0;
  ByteView content;
};

// An ELF file. The views that it gives live as long as it does. Addresses are those that the linker chose.
class ElfFile {
 public:
  // Throws Error if it is no ELF file, is damaged, or is for a processor that zond does not know.
  ElfFile(Fd file, std::string name);

  // The same, but null in place of an error, and for a closed `file`.
  static std::unique_ptr<ElfFile> try_open(Fd file, std::string name);

  const std::string& name() const { return name_; }
  const Architecture& architecture() const { return *architecture_; }
  Elf* handle() const { return elf_.get(); }
  int descriptor() const { return file_.get(); }
  bool is_relocatable() const { return is_relocatable_; }
  uint64_t entry_point() const { return entry_point_; }
  ByteView image() const { return image_; }

  std::optional<ElfSection> section(std::string_view section_name) const;
  bool has_dwarf() const { return section(".debug_info") || section(".zdebug_info"); }
  std::vector<ElfNote> notes() const;
  std::string build_id() const;  // in hexadecimal; empty if there is none

  // The functions and variables that it defines, from both symbol tables.
  std::vector<ElfSymbol> symbols() const;
  bool imports(std::string_view symbol) const;

  // Through the PT_LOAD segment that holds it.
  std::optional<uint64_t> file_offset_of(uint64_t address) const;
  std::optional<uint64_t> address_of(uint64_t file_offset) const;

  // From the address to the end of its segment; empty if that is not executable.
  ByteView code_at(uint64_t address) const;

  // The function, or the part of one, that the unwind tables have around an address. It needs no symbols.
  std::optional<CodeRange> unwound_range_at(uint64_t address) const;

  Error damaged(std::string_view what) const;

 private:
  struct Segment {
    uint64_t address, file_offset, size;
    bool is_code;
  };

  void read_segments();
  void check_sections() const;
  template <typename Visit>
  void for_each_symbol(Visit visit) const;
  std::vector<std::string_view> version_names() const;

  Fd file_;
  std::string name_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  const Architecture* architecture_ = nullptr;
  ByteView image_;
  std::vector<Segment> segments_;
  ElfSection unwind_index_;
  uint64_t entry_point_ = 0;
  bool is_relocatable_ = false;
};

std::string to_hex(ByteView bytes);

// The build id among notes as /sys/kernel/notes has them; empty if there is none.
std::string build_id_in_notes(ByteView notes);

}  // namespace zond
