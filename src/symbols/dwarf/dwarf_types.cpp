#include "symbols/dwarf/dwarf_types.h"

#include <bit>

#include "symbols/dwarf/dwarf_entries.h"

namespace zond {
namespace {

std::optional<Dwarf_Die> entry_of_type(Dwarf* dwarf, const Type& type) {
  return entry_at(dwarf, std::bit_cast<const void*>(static_cast<uintptr_t>(type.id())));
}

void describe_base_type(Dwarf_Die entry, TypeInfo& info) {
  const uint64_t encoding = number_attribute(entry, DW_AT_encoding).value_or(0);
  info.kind = TypeKind::integer;
  if (encoding == DW_ATE_boolean) info.kind = TypeKind::boolean;
  if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float) info.kind = TypeKind::floating;
  info.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

void describe_record(Dwarf_Die entry, TypeInfo& info) {
  const int tag = dwarf_tag(&entry);
  info.kind = TypeKind::record;
  info.keyword = tag == DW_TAG_union_type ? "union" : tag == DW_TAG_class_type ? "class" : "struct";
  info.is_declaration = dwarf_hasattr(&entry, DW_AT_declaration) != 0;
  for_each_child(entry, [&](Dwarf_Die child) { info.has_methods |= dwarf_tag(&child) == DW_TAG_subprogram; });
}

// Nothing for a virtual base class, whose offset is known only at run time.
std::optional<uint64_t> bit_offset_of(Dwarf_Die member, const Type& type) {
  if (const auto bits = number_attribute(member, DW_AT_data_bit_offset)) return bits;
  if (dwarf_hasattr(&member, DW_AT_data_member_location) == 0) return 0;
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &operations, &count) != 0 ||
      count != 1 || operations[0].atom != DW_OP_plus_uconst) {
    return std::nullopt;
  }
  const uint64_t start = 8 * operations[0].number;
  // Before version 4, a bit field's offset is counted from the top of its storage.
  const auto from_top = number_attribute(member, DW_AT_bit_offset);
  if (!from_top) return start;
  const uint64_t storage = 8 * number_attribute(member, DW_AT_byte_size).value_or(type.size());
  return start + storage - *from_top - number_attribute(member, DW_AT_bit_size).value_or(0);
}

void find_record_under(Dwarf_Die parent, std::string_view name, const void*& found, int depth) {
  for_each_child(parent, [&](Dwarf_Die child) {
    if (found != nullptr) return;
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_namespace && depth < kDeepestEntry) find_record_under(child, name, found, depth + 1);
    if (is_record_tag(tag) && dwarf_hasattr(&child, DW_AT_declaration) == 0 &&
        text_attribute(child, DW_AT_name) == name) {
      found = child.addr;
    }
  });
}

}  // namespace

Type DwarfTypes::type_of(const void* entry) const {
  const auto owner = entry_at(dwarf_, entry);
  auto type = owner ? entry_attribute(*owner, DW_AT_type) : std::nullopt;
  if (!type) return {};
  type = entry_attribute(*type, DW_AT_signature).value_or(*type);  // It is defined in a type unit.
  return {this, std::bit_cast<uintptr_t>(type->addr)};
}

TypeInfo DwarfTypes::describe_array(const Type& type) const {
  const Dwarf_Die entry = entry_of_type(dwarf_, type).value();
  std::vector<uint64_t> sizes;
  for_each_child(entry, [&](Dwarf_Die range) {
    const auto last = number_attribute(range, DW_AT_upper_bound);
    sizes.push_back(number_attribute(range, DW_AT_count).value_or(last ? *last + 1 : 0));
  });
  const uint32_t next = type.dimension() + 1;
  return {.kind = TypeKind::array,
          .size = next <= sizes.size() ? sizes[type.dimension()] : 0,
          .target = next < sizes.size() ? Type(this, type.id(), next) : type_of(entry.addr)};
}

TypeInfo DwarfTypes::describe(const Type& type) const {
  auto entry = entry_of_type(dwarf_, type);
  if (!entry) return {};
  TypeInfo info{.name = text_attribute(*entry, DW_AT_name),
                .size = number_attribute(*entry, DW_AT_byte_size).value_or(0),
                .target = type_of(entry->addr)};
  switch (dwarf_tag(&*entry)) {
    case DW_TAG_base_type: describe_base_type(*entry, info); return info;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type: describe_record(*entry, info); return info;
    case DW_TAG_enumeration_type: {
      // Not through underlying(), which would come back here for ever if the entry named itself.
      Dwarf_Die base = entry_attribute(*entry, DW_AT_type).value_or(*entry);
      dwarf_peel_type(&base, &base);
      describe_base_type(base, info);
      info.kind = TypeKind::enumeration;
      info.keyword = "enum";
      return info;
    }
    case DW_TAG_array_type: return describe_array(type);
    case DW_TAG_pointer_type:
    case DW_TAG_unspecified_type: return {.kind = TypeKind::pointer, .size = word_size_, .target = info.target};
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: return {.kind = TypeKind::reference, .size = word_size_, .target = info.target};
    case DW_TAG_typedef: return {.kind = TypeKind::alias, .name = info.name, .target = info.target};
    case DW_TAG_const_type: return {.kind = TypeKind::qualified, .keyword = "const", .target = info.target};
    case DW_TAG_volatile_type: return {.kind = TypeKind::qualified, .keyword = "volatile", .target = info.target};
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type: return {.kind = TypeKind::qualified, .target = info.target};
    case DW_TAG_subroutine_type: return {.kind = TypeKind::function, .target = info.target};
    default: return {.kind = TypeKind::record, .name = info.name, .size = info.size};
  }
}

std::vector<Member> DwarfTypes::members_of(const Type& type) const {
  std::vector<Member> members;
  const auto entry = entry_of_type(dwarf_, type);
  if (!entry) return members;
  for_each_child(*entry, [&](Dwarf_Die child) {
    const int tag = dwarf_tag(&child);
    const bool is_static = dwarf_hasattr(&child, DW_AT_declaration) != 0;
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || is_static) return;
    const Type member_type = type_of(child.addr);
    if (const auto offset = bit_offset_of(child, member_type)) {
      members.push_back({.name = text_attribute(child, DW_AT_name),
                         .type = member_type,
                         .bit_offset = *offset,
                         .bit_size = static_cast<uint32_t>(number_attribute(child, DW_AT_bit_size).value_or(0))});
    }
  });
  return members;
}

std::vector<Enumerator> DwarfTypes::enumerators_of(const Type& type) const {
  std::vector<Enumerator> all;
  const auto entry = entry_of_type(dwarf_, type);
  if (!entry) return all;
  for_each_child(*entry, [&](Dwarf_Die child) {
    if (const auto value = number_attribute(child, DW_AT_const_value))
      all.push_back({std::string(text_attribute(child, DW_AT_name)), static_cast<int64_t>(*value)});
  });
  return all;
}

Type DwarfTypes::find_record(std::string_view name) const {
  for (const auto& [known, type] : found_records_) {
    if (known == name) return type;
  }
  const void* found = nullptr;
  for_each_unit(dwarf_, [&](Dwarf_Die unit) {
    if (found == nullptr) find_record_under(unit, name, found, 0);
  });
  const Type type = found != nullptr ? Type(this, std::bit_cast<uintptr_t>(found)) : Type();
  found_records_.emplace_back(name, type);
  return type;
}

}  // namespace zond
