#include "symbols/dwarf/debug_info.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <unordered_map>

#include "symbols/demangle.h"
#include "symbols/dwarf/dwarf_entries.h"

namespace zond {
namespace {

int find_no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**) {
  return -1;
}

constexpr Dwfl_Callbacks kOfflineLayout{.find_debuginfo = find_no_debug_file,
                                        .section_address = dwfl_offline_section_address};

bool is_function_tag(int tag) { return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine; }

std::string_view linkage_name_of(Dwarf_Die entry) {
  const std::string_view name = text_attribute(entry, DW_AT_linkage_name);
  return name.empty() ? text_attribute(entry, DW_AT_MIPS_linkage_name) : name;
}

std::optional<uint64_t> entry_address_of(Dwarf_Die entry) {
  Dwarf_Addr address = 0;
  Dwarf_Addr base = 0;
  Dwarf_Addr end = 0;
  if (dwarf_entrypc(&entry, &address) != 0 && dwarf_ranges(&entry, 0, &base, &address, &end) <= 0) return std::nullopt;
  return address;
}

// GCC splits a function in two and may inline the second half again, as if it were called where it is declared.
bool is_own_second_half(Dwarf_Die copy) {
  return number_attribute(copy, DW_AT_call_line) == number_attribute(copy, DW_AT_decl_line) &&
         number_attribute(copy, DW_AT_call_column) == number_attribute(copy, DW_AT_decl_column);
}

class InlineSearch {
 public:
  void search(Dwarf_Die parent, const std::string& prefix, Dwarf_Die* function, Dwarf_Die* instance, int depth) {
    if (depth > kDeepestEntry) return;
    for_each_child(parent, [&](Dwarf_Die child) {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_namespace || is_record_tag(tag)) {
        const std::string_view name = text_attribute(child, DW_AT_name);
        const std::string_view shown = name.empty() && tag == DW_TAG_namespace ? "(anonymous namespace)" : name;
        search(child, prefix + std::string(shown) + "::", nullptr, nullptr, depth + 1);
      } else if (tag == DW_TAG_subprogram) {
        if (!prefix.empty() && linkage_name_of(child).empty()) prefixes_.emplace(child.addr, prefix);
        if (dwarf_hasattr(&child, DW_AT_declaration) == 0) search(child, "", &child, &child, depth + 1);
      } else if (tag == DW_TAG_lexical_block) {
        search(child, prefix, function, instance, depth + 1);
      } else if (tag == DW_TAG_inlined_subroutine && function != nullptr) {
        const auto address = entry_address_of(child);
        const bool is_half = origin_of(child).addr == origin_of(*instance).addr && is_own_second_half(child);
        if (address && !is_half) found_.emplace_back(CodePlace{*address, function->addr, child.addr}, child);
        search(child, prefix, function, &child, depth + 1);
      }
    });
  }

  std::vector<InlinedCopy> copies() const {
    std::vector<InlinedCopy> all;
    all.reserve(found_.size());
    for (const auto& [place, entry] : found_) all.push_back({place, symbol_of(entry)});
    return all;
  }

 private:
  std::string symbol_of(Dwarf_Die entry) const {
    if (const std::string_view mangled = linkage_name_of(entry);
        mangled.starts_with("_Z") || mangled.starts_with("_R")) {
      return std::string(mangled);
    }
    const Dwarf_Die origin = origin_of(entry);
    const auto prefix = prefixes_.find(entry_attribute(origin, DW_AT_specification).value_or(origin).addr);
    return (prefix != prefixes_.end() ? prefix->second : "") + std::string(text_attribute(entry, DW_AT_name));
  }

  std::vector<std::pair<CodePlace, Dwarf_Die>> found_;
  std::unordered_map<const void*, std::string> prefixes_;
};

void add_ranges_of(Dwarf_Die entry, auto& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&entry, at, &base, &start, &end)) > 0;) {
    if (start != 0) ranges.push_back({start, end, entry.addr});  // The linker puts what it drops at 0.
  }
}

// A lambda's code lies outside its parent's, so functions are searched too.
void for_each_function(Dwarf_Die parent, int depth, const auto& visit) {
  for_each_child(parent, [&](Dwarf_Die child) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram) visit(child);
    const bool may_hold_more =
        tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || is_record_tag(tag);
    if (may_hold_more && depth < kDeepestEntry) for_each_function(child, depth + 1, visit);
  });
}

// Adds the functions that are inlined at the address, outermost first.
void descend_to(Dwarf_Die parent, uint64_t address, std::vector<const void*>& chain) {
  Dwarf_Die entry;
  int depth = 0;
  for (int status = dwarf_child(&parent, &entry); status == 0 && depth < kDeepestEntry;) {
    const int tag = dwarf_tag(&entry);
    if ((is_function_tag(tag) || tag == DW_TAG_lexical_block) && dwarf_haspc(&entry, address) > 0) {
      if (is_function_tag(tag)) chain.push_back(entry.addr);
      status = dwarf_child(&entry, &entry);
      ++depth;
    } else {
      status = dwarf_siblingof(&entry, &entry);
    }
  }
}

}  // namespace

DebugInfo::DebugInfo(const ElfFile& elf, const ElfFile* shared)
    : name_(elf.name()), layout_(nullptr, dwfl_end), shared_(nullptr, dwarf_end), owned_(nullptr, dwarf_end) {
  if (elf.is_relocatable()) {
    layout_.reset(dwfl_begin(&kOfflineLayout));
    module_ = dwfl_report_offline(layout_.get(), "module", "module", ::fcntl(elf.descriptor(), F_DUPFD_CLOEXEC, 0));
    dwfl_report_end(layout_.get(), nullptr, nullptr);
    Dwarf_Addr bias = 0;
    dwarf_ = dwfl_module_getdwarf(module_, &bias);
    if (dwarf_ == nullptr) throw elf.damaged(fmt::format("its debug information cannot be read ({})", dwfl_errmsg(-1)));
  } else {
    owned_.reset(dwarf_begin(elf.descriptor(), DWARF_C_READ));
    dwarf_ = owned_.get();
    if (dwarf_ == nullptr)
      throw elf.damaged(fmt::format("its debug information cannot be read ({})", dwarf_errmsg(-1)));
  }
  if (shared != nullptr) shared_.reset(dwarf_begin(shared->descriptor(), DWARF_C_READ));
  if (shared_) dwarf_setalt(dwarf_, shared_.get());
  types_ = std::make_unique<DwarfTypes>(dwarf_, elf.architecture().word_size);
}

DebugInfo::~DebugInfo() = default;

std::vector<ElfSymbol> DebugInfo::laid_out_symbols() const {
  std::vector<ElfSymbol> symbols;
  for (int index = 1, count = dwfl_module_getsymtab(module_); index < count; ++index) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(module_, index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name == nullptr || symbol.st_shndx == SHN_UNDEF) continue;
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (type != STT_FUNC && type != STT_OBJECT) continue;
    symbols.push_back({.name = name, .address = address, .size = symbol.st_size, .is_function = type == STT_FUNC});
  }
  return symbols;
}

const void* DebugInfo::entry_over(const std::vector<EntryRange>& ranges, uint64_t address) {
  const auto found = std::ranges::find_if(
      ranges, [&](const EntryRange& range) { return address >= range.start && address < range.end; });
  return found != ranges.end() ? found->entry : nullptr;
}

// libdw's own search needs .debug_aranges, which Clang and Go do not write.
const void* DebugInfo::unit_at(uint64_t address) const {
  if (units_.empty()) for_each_unit(dwarf_, [&](Dwarf_Die unit) { add_ranges_of(unit, units_); });
  return entry_over(units_, address);
}

std::vector<const void*> DebugInfo::functions_at(uint64_t address) const {
  const auto unit = entry_at(dwarf_, unit_at(address));
  if (!unit) return {};
  const auto [known, is_new] = functions_by_unit_.try_emplace(unit->addr);
  std::vector<EntryRange>& ranges = known->second;
  if (is_new) for_each_function(*unit, 0, [&](Dwarf_Die function) { add_ranges_of(function, ranges); });
  const auto function = entry_at(dwarf_, entry_over(ranges, address));
  if (!function) return {};
  std::vector<const void*> chain = {function->addr};
  descend_to(*function, address, chain);
  return chain;
}

std::optional<CodePlace> DebugInfo::function_at(uint64_t address) const {
  const std::vector<const void*> chain = functions_at(address);
  if (chain.empty()) return std::nullopt;
  return CodePlace{address, chain.front(), chain.front()};
}

std::string DebugInfo::name_of(const CodePlace& place) const {
  const Dwarf_Die entry = entry_at(dwarf_, place.instance).value();
  const std::string_view mangled = linkage_name_of(entry);
  return mangled.starts_with("_Z") || mangled.starts_with("_R") ? source_name(mangled)
                                                                : std::string(text_attribute(entry, DW_AT_name));
}

Prototype DebugInfo::prototype_of(const CodePlace& place) const {
  Prototype prototype{.result = types_->type_of(place.instance)};
  bool has_go_result = false;
  const auto add = [&](Dwarf_Die child) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_unspecified_parameters) prototype.is_variadic = true;
    if (tag != DW_TAG_formal_parameter) return;
    if (!flag_attribute(child, DW_AT_variable_parameter)) {
      prototype.parameters.push_back({.name = text_attribute(child, DW_AT_name), .type = types_->type_of(child.addr)});
    } else if (!std::exchange(has_go_result, true)) {
      prototype.result = types_->type_of(child.addr);
    }
  };
  const Dwarf_Die instance = entry_at(dwarf_, place.instance).value();
  // A constructor's abstract copy has parameters that the one with code does not take.
  const bool is_whole =
      place.instance == place.function && dwarf_hasattr(const_cast<Dwarf_Die*>(&instance), DW_AT_object_pointer) != 0;
  for_each_child(is_whole ? instance : origin_of(instance), [&](Dwarf_Die child) {
    if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack) for_each_child(child, add);
    add(child);
  });
  return prototype;
}

const std::vector<InlinedCopy>& DebugInfo::inlined_copies() const {
  if (!inlined_) {
    InlineSearch search;
    for_each_unit(dwarf_, [&](Dwarf_Die unit) { search.search(unit, "", nullptr, nullptr, 0); });
    inlined_ = search.copies();
    std::erase_if(*inlined_, [&](const InlinedCopy& copy) {
      return entry_address_of(entry_at(dwarf_, copy.entry.function).value()).value_or(0) == 0;
    });
  }
  return *inlined_;
}

}  // namespace zond
