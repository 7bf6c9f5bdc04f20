#pragma once

#include "symbols/values/types.h"

struct Dwarf;

namespace zond {

// A type's id is the address of its entry.
class DwarfTypes : public TypeSource {
 public:
  DwarfTypes(Dwarf* dwarf, uint32_t word_size) : dwarf_(dwarf), word_size_(word_size) {}

  // The type of a variable or field, or the result of a function.
  Type type_of(const void* entry) const;

  TypeInfo describe(const Type& type) const override;
  std::vector<Member> members_of(const Type& type) const override;
  std::vector<Enumerator> enumerators_of(const Type& type) const override;
  Type find_record(std::string_view name) const override;

 private:
  TypeInfo describe_array(const Type& type) const;

  Dwarf* dwarf_;
  uint32_t word_size_;
  mutable std::vector<std::pair<std::string, Type>> found_records_;
};

}  // namespace zond
