#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/value_style.h"

namespace zond {

class TypeSource;
struct TypeInfo;
struct Member;

// A C type, from BTF or DWARF. It is a handle into its source, which must outlive it. The default is void.
class Type {
 public:
  Type() = default;
  Type(const TypeSource* source, uint64_t id, uint32_t dimension = 0)
      : source_(source), id_(id), dimension_(dimension) {}

  uint64_t id() const { return id_; }
  uint32_t dimension() const { return dimension_; }

  TypeInfo info() const;

  // Without typedefs and qualifiers.
  Type underlying() const;

  // The same, and a struct that was only declared is replaced by its definition where the source has one.
  Type complete() const;

  uint64_t size() const;

  // The fields of a struct or the parameters of a function. Base classes and anonymous members have no name.
  std::vector<Member> members() const;
  std::vector<Enumerator> enumerators() const;

  // As C declares something of this type: "const char *name".
  std::string declare(std::string_view name = {}) const;

 private:
  const TypeSource* source_ = nullptr;
  uint64_t id_ = 0;
  uint32_t dimension_ = 0;  // DWARF has one entry for all the dimensions of an array
};

enum class TypeKind : uint8_t {
  none,
  integer,
  boolean,
  floating,
  pointer,
  reference,
  array,
  record,
  enumeration,
  function,
  alias,
  qualified,
};

struct TypeInfo {
  TypeKind kind = TypeKind::none;
  std::string_view keyword;  // "struct", "enum", "const"
  std::string_view name;
  uint64_t size = 0;  // in bytes; of an array, in elements
  Type target;        // what is pointed to, named, qualified, held or returned
  bool is_signed = false;
  bool is_declaration = false;
  bool has_methods = false;
};

struct Member {
  std::string_view name;
  Type type;
  uint64_t bit_offset = 0;
  uint32_t bit_size = 0;  // 0 unless it is a bit field
};

struct Prototype {
  Type result;
  std::vector<Member> parameters;
  bool is_variadic = false;

  std::string declare(std::string_view name) const;
};

class TypeSource {
 public:
  virtual ~TypeSource() = default;

  virtual TypeInfo describe(const Type& type) const = 0;
  virtual std::vector<Member> members_of(const Type& type) const = 0;
  virtual std::vector<Enumerator> enumerators_of(const Type& type) const = 0;

  // The struct, union or class of that name; void if there is none.
  virtual Type find_record(std::string_view name) const = 0;
};

}  // namespace zond
