#include "symbols/elf/elf_file.h"

#include <fmt/core.h>
#include <gelf.h>

#include "base/strings.h"

namespace zond {
namespace {

constexpr GElf_Versym kHiddenVersion = 0x8000;

template <typename Visit>
void for_each_section(Elf* elf, Visit visit) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) != nullptr) visit(section, header);
  }
}

std::string_view string_at(Elf* elf, size_t table, size_t offset) {
  const char* text = elf_strptr(elf, table, offset);
  return text != nullptr ? text : "";
}

bool fits(uint64_t offset, uint64_t size, ByteView image) {
  return offset <= image.size() && size <= image.size() - offset;
}

void parse_notes(ByteView bytes, uint64_t alignment, std::vector<ElfNote>& notes) {
  const auto aligned = [&](uint64_t size) { return (size + alignment - 1) / alignment * alignment; };
  while (bytes.size() >= sizeof(Elf32_Nhdr)) {
    const auto header = load<Elf32_Nhdr>(bytes.data());
    const uint64_t content_at = aligned(sizeof header + uint64_t{header.n_namesz});
    if (!fits(content_at, header.n_descsz, bytes)) return;
    const std::string_view owner = bytes.substr(sizeof header, header.n_namesz);
    notes.push_back({owner.substr(0, owner.find('\0')), header.n_type, bytes.substr(content_at, header.n_descsz)});
    bytes.remove_prefix(std::min<uint64_t>(aligned(content_at + header.n_descsz), bytes.size()));
  }
}

std::string build_id_among(const std::vector<ElfNote>& notes) {
  for (const ElfNote& note : notes) {
    if (note.owner == "GNU" && note.type == NT_GNU_BUILD_ID) return to_hex(note.content);
  }
  return {};
}

}  // namespace

ElfFile::ElfFile(Fd file, std::string name) : file_(std::move(file)), name_(std::move(name)), elf_(nullptr, elf_end) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr));
  size_t size = 0;
  if (const char* image = elf_ ? elf_rawfile(handle(), &size) : nullptr) image_ = {image, size};
  if (image_.starts_with("#!"))
    throw Error(name_ + " is a script, not an ELF program", "probe the interpreter that its first line names");
  if (elf_ && !image_.starts_with(ELFMAG)) throw Error(name_ + " is not an ELF program or library");
  GElf_Ehdr header;
  if (!elf_ || gelf_getehdr(handle(), &header) == nullptr) throw damaged("its header cannot be read");

  architecture_ = Architecture::of_elf(header.e_machine);
  const uint32_t word_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
  if (architecture_ == nullptr || architecture_->word_size != word_size || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw Error(fmt::format("{} is for a processor that zond cannot probe (ELF machine {})", name_, header.e_machine),
                "it knows x86-64, arm64 and 32-bit ARM, little-endian");
  }
  if (!fits(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize, image_))
    throw damaged("its section table lies past its end");
  is_relocatable_ = header.e_type == ET_REL;
  entry_point_ = header.e_entry;
  check_sections();
  read_segments();
}

std::unique_ptr<ElfFile> ElfFile::try_open(Fd file, std::string name) {
  try {
    return file ? std::make_unique<ElfFile>(std::move(file), std::move(name)) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

Error ElfFile::damaged(std::string_view what) const {
  return Error(fmt::format("{} is a damaged ELF file: {}", name_, what), "was it cut short? Build or copy it again");
}

void ElfFile::check_sections() const {
  for_each_section(handle(), [&](Elf_Scn*, const GElf_Shdr& header) {
    if (header.sh_type != SHT_NOBITS && !fits(header.sh_offset, header.sh_size, image_))
      throw damaged("a section lies past its end");
  });
}

void ElfFile::read_segments() {
  size_t count = 0;
  if (elf_getphdrnum(handle(), &count) != 0) throw damaged("its program headers cannot be read");
  for (size_t i = 0; i < count; ++i) {
    GElf_Phdr header;
    if (gelf_getphdr(handle(), static_cast<int>(i), &header) == nullptr)
      throw damaged("its program headers cannot be read");
    if (header.p_type == PT_GNU_EH_FRAME && fits(header.p_offset, header.p_filesz, image_))
      unwind_index_ = {header.p_vaddr, image_.substr(header.p_offset, header.p_filesz)};
    if (header.p_type != PT_LOAD || header.p_filesz == 0) continue;
    if (!fits(header.p_offset, header.p_filesz, image_)) {
      if (has_dwarf() && !section(".text")) continue;  // A debug file may keep the headers of what it has dropped.
      throw damaged("a segment lies past its end");
    }
    segments_.push_back({header.p_vaddr, header.p_offset, header.p_filesz, (header.p_flags & PF_X) != 0});
  }
}

std::optional<ElfSection> ElfFile::section(std::string_view section_name) const {
  std::optional<ElfSection> found;
  size_t names = 0;
  elf_getshdrstrndx(handle(), &names);
  for_each_section(handle(), [&](Elf_Scn*, const GElf_Shdr& header) {
    if (header.sh_type != SHT_NOBITS && string_at(handle(), names, header.sh_name) == section_name)
      found = {header.sh_addr, image_.substr(header.sh_offset, header.sh_size)};
  });
  return found;
}

std::vector<ElfNote> ElfFile::notes() const {
  std::vector<ElfNote> all;
  for_each_section(handle(), [&](Elf_Scn*, const GElf_Shdr& header) {
    if (header.sh_type != SHT_NOTE) return;
    parse_notes(image_.substr(header.sh_offset, header.sh_size), header.sh_addralign == 8 ? 8 : 4, all);
  });
  return all;
}

std::string ElfFile::build_id() const { return build_id_among(notes()); }

std::vector<std::string_view> ElfFile::version_names() const {
  std::vector<std::string_view> names;
  for_each_section(handle(), [&](Elf_Scn* section, const GElf_Shdr& header) {
    Elf_Data* data = header.sh_type == SHT_GNU_verdef ? elf_getdata(section, nullptr) : nullptr;
    GElf_Verdef version;
    GElf_Verdaux name;
    for (uint64_t at = 0; data != nullptr && at < data->d_size; at += version.vd_next) {
      if (gelf_getverdef(data, static_cast<int>(at), &version) == nullptr) return;
      if (gelf_getverdaux(data, static_cast<int>(at + version.vd_aux), &name) == nullptr) return;
      names.resize(std::max<size_t>(names.size(), version.vd_ndx + 1));
      if ((version.vd_flags & VER_FLG_BASE) == 0)
        names[version.vd_ndx] = string_at(handle(), header.sh_link, name.vda_name);
      if (version.vd_next == 0) return;
    }
  });
  return names;
}

template <typename Visit>
void ElfFile::for_each_symbol(Visit visit) const {
  for_each_section(handle(), [&](Elf_Scn* section, const GElf_Shdr& header) {
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) return;
    Elf_Data* data = elf_getdata(section, nullptr);
    if (data == nullptr) throw damaged("a symbol table cannot be read");
    GElf_Sym symbol;
    for (int index = 1; gelf_getsym(data, index, &symbol) != nullptr; ++index)
      visit(symbol, string_at(handle(), header.sh_link, symbol.st_name), header.sh_type == SHT_DYNSYM ? index : 0);
  });
}

std::vector<ElfSymbol> ElfFile::symbols() const {
  const std::vector<std::string_view> names = version_names();
  Elf_Data* versions = nullptr;
  for_each_section(handle(), [&](Elf_Scn* section, const GElf_Shdr& header) {
    if (header.sh_type == SHT_GNU_versym) versions = elf_getdata(section, nullptr);
  });

  std::vector<ElfSymbol> all;
  for_each_symbol([&](const GElf_Sym& raw, std::string_view name, int dynamic_index) {
    const int type = GELF_ST_TYPE(raw.st_info);
    const bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    if (raw.st_shndx == SHN_UNDEF || name.empty() || (!is_function && type != STT_OBJECT)) return;
    ElfSymbol symbol{.name = name,
                     .address = raw.st_value,
                     .size = raw.st_size,
                     .is_function = is_function,
                     .is_ifunc = type == STT_GNU_IFUNC,
                     .is_thumb = is_function && architecture_->elf_machine == EM_ARM && raw.st_value % 2 == 1,
                     .is_exported = dynamic_index != 0};
    if (symbol.is_thumb) --symbol.address;
    GElf_Versym version = 0;
    if (symbol.is_exported && versions != nullptr && gelf_getversym(versions, dynamic_index, &version) != nullptr) {
      const size_t index = version & ~kHiddenVersion;
      if (index < names.size()) symbol.version = names[index];
      symbol.is_old_version = (version & kHiddenVersion) != 0;
    } else if (contains(name, "@")) {
      symbol.name = take_until(name, '@');
      symbol.is_old_version = !take_prefix(name, "@");
      symbol.version = name;
    }
    all.push_back(symbol);
  });
  return all;
}

bool ElfFile::imports(std::string_view symbol) const {
  bool found = false;
  for_each_symbol([&](const GElf_Sym& raw, std::string_view name, int) {
    found = found || (raw.st_shndx == SHN_UNDEF && name == symbol);
  });
  return found;
}

std::optional<uint64_t> ElfFile::file_offset_of(uint64_t address) const {
  for (const Segment& segment : segments_) {
    if (address - segment.address < segment.size) return address - segment.address + segment.file_offset;
  }
  return std::nullopt;
}

std::optional<uint64_t> ElfFile::address_of(uint64_t file_offset) const {
  for (const Segment& segment : segments_) {
    if (file_offset - segment.file_offset < segment.size) return file_offset - segment.file_offset + segment.address;
  }
  return std::nullopt;
}

ByteView ElfFile::code_at(uint64_t address) const {
  for (const Segment& segment : segments_) {
    const uint64_t into = address - segment.address;
    if (segment.is_code && into < segment.size) return image_.substr(segment.file_offset + into, segment.size - into);
  }
  return {};
}

// libdw does not give an entry's range. Linkers write the index, and the entries, in just one of the possible ways.
std::optional<CodeRange> ElfFile::unwound_range_at(uint64_t address) const {
  // The index has a header, and then rows with a function's start and its entry, both from the index's own address.
  constexpr size_t kHeaderSize = 12;
  constexpr size_t kRowSize = 8;
  const ByteView index = unwind_index_.bytes;
  if (index.size() < kHeaderSize || !index.starts_with("\x01\x1b\x03\x3b")) return std::nullopt;
  const auto cell = [&](size_t row, size_t column) {
    return unwind_index_.address + load<int32_t>(&index[kHeaderSize + row * kRowSize + 4 * column]);
  };
  size_t later = 0;
  for (size_t end = std::min<size_t>(load<uint32_t>(&index[8]), (index.size() - kHeaderSize) / kRowSize);
       later < end;) {
    const size_t middle = (later + end) / 2;
    cell(middle, 0) <= address ? later = middle + 1 : end = middle;
  }
  if (later == 0) return std::nullopt;

  // After its length and its link, an entry has the start, the size, and the size of its pointer to the handlers.
  const uint64_t at = cell(later - 1, 1) + 8;
  const auto offset = file_offset_of(at);
  if (!offset || !fits(*offset, 9, image_)) return std::nullopt;
  const char* entry = &image_[*offset];
  const uint64_t start = at + load<int32_t>(entry);
  const uint64_t size = load<uint32_t>(entry + 4);
  if (start != cell(later - 1, 0) || address - start >= size) return std::nullopt;
  return CodeRange{start, start + size, entry[8] != 0};
}

std::string to_hex(ByteView bytes) {
  std::string text;
  for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return text;
}

std::string build_id_in_notes(ByteView notes) {
  std::vector<ElfNote> all;
  parse_notes(notes, 4, all);
  return build_id_among(all);
}

}  // namespace zond
