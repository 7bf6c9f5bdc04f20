#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string_view>

// Small steps through libdw's debugging information entries, for this folder's own use.
namespace zond {

// Damaged debug information can nest without end.
constexpr int kDeepestEntry = 200;

template <typename Visit>
void for_each_child(Dwarf_Die parent, Visit visit) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child))
    visit(Dwarf_Die(child));
}

// These look through to the declaration or the abstract copy, as DWARF means them to.
inline std::optional<Dwarf_Die> entry_attribute(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Die result;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, name, &attribute), &result) == nullptr) return std::nullopt;
  return result;
}

inline std::optional<uint64_t> number_attribute(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &value) != 0) return std::nullopt;
  return value;
}

inline std::string_view text_attribute(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text != nullptr ? text : "";
}

inline bool flag_attribute(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  bool value = false;
  return dwarf_formflag(dwarf_attr_integrate(&entry, name, &attribute), &value) == 0 && value;
}

// The entry that this one is a copy of, through any number of copies; itself if it is none.
inline Dwarf_Die origin_of(Dwarf_Die entry) {
  for (int depth = 0; depth < 8 && dwarf_hasattr(&entry, DW_AT_abstract_origin) != 0; ++depth)
    entry = entry_attribute(entry, DW_AT_abstract_origin).value_or(entry);
  return entry;
}

inline std::optional<Dwarf_Die> entry_at(Dwarf* dwarf, const void* address) {
  Dwarf_Die entry;
  if (address == nullptr || dwarf_die_addr_die(dwarf, const_cast<void*>(address), &entry) == nullptr)
    return std::nullopt;
  return entry;
}

inline bool is_record_tag(int tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

template <typename Visit>
void for_each_unit(Dwarf* dwarf, Visit visit) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  Dwarf_Die split;
  uint8_t type = 0;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &entry, &split) == 0) {
    if (entry.addr != nullptr) visit(type == DW_UT_skeleton && split.addr != nullptr ? split : entry);
  }
}

}  // namespace zond
