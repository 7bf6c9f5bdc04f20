#include "symbols/kernel/btf.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/file.h"
#include "base/out_of_memory.h"

namespace zond {
namespace {

// libbpf before 1.4 reads a module's BTF only from a file.
btf* parse_module_btf(ByteView data, btf* kernel) {
  return btf__parse_raw_split(path_of(make_memory_file(data, "a module's BTF")).c_str(), kernel);
}

}  // namespace

Btf::Btf(ByteView data, const Btf* kernel) : kernel_(kernel) {
  libbpf_set_print(nullptr);
  btf_ = kernel != nullptr ? parse_module_btf(data, kernel->btf_) : btf__new(data.data(), data.size());
  if (btf_ == nullptr && errno == ENOMEM) throw_out_of_memory();
  if (btf_ == nullptr) throw Error("the kernel's BTF is damaged, or newer than this libbpf can read");
}

Btf::~Btf() { btf__free(btf_); }

uint32_t Btf::first_own_id() const { return kernel_ != nullptr ? btf__type_cnt(kernel_->btf_) : 1; }

std::string_view Btf::name_at(uint32_t offset) const {
  const char* name = btf__name_by_offset(btf_, offset);
  return name != nullptr ? name : "";
}

template <typename Visit>
void Btf::for_each_enumerator(uint32_t id, Visit visit) const {
  const btf_type* type = btf__type_by_id(btf_, id);
  if (type == nullptr || !btf_is_any_enum(type)) return;
  for (int i = 0; i < btf_vlen(type); ++i) {
    if (btf_is_enum64(type)) {
      visit(name_at(btf_enum64(type)[i].name_off), static_cast<int64_t>(btf_enum64_value(btf_enum64(type) + i)));
    } else {
      const int32_t value = btf_enum(type)[i].val;
      visit(name_at(btf_enum(type)[i].name_off), btf_kflag(type) ? int64_t{value} : static_cast<uint32_t>(value));
    }
  }
}

void Btf::index_functions() const {
  if (!functions_.empty()) return;
  for (uint32_t id = first_own_id(), end = btf__type_cnt(btf_); id < end; ++id) {
    const btf_type* type = btf__type_by_id(btf_, id);
    if (btf_is_func(type)) functions_.emplace_back(std::hash<std::string_view>()(name_at(type->name_off)), id);
  }
  std::sort(functions_.begin(), functions_.end());
}

uint32_t Btf::id_of_function(std::string_view name) const {
  index_functions();
  const size_t wanted = std::hash<std::string_view>()(name);
  for (auto at = std::lower_bound(functions_.begin(), functions_.end(), std::pair(wanted, 0U));
       at != functions_.end() && at->first == wanted; ++at) {
    if (name_at(btf__type_by_id(btf_, at->second)->name_off) == name) return at->second;
  }
  return 0;
}

uint32_t Btf::id_of(std::string_view name, Kind kind) const {
  if (kind == Kind::function) return id_of_function(name);
  const uint32_t own_kind = kind == Kind::variable ? BTF_KIND_VAR
                            : kind == Kind::alias  ? BTF_KIND_TYPEDEF
                                                   : BTF_KIND_ENUM;
  return std::max(btf__find_by_name_kind(btf_, std::string(name).c_str(), own_kind), 0);
}

std::optional<Prototype> Btf::find_function(std::string_view name) const {
  const uint32_t id = id_of_function(name);
  if (id == 0) return std::nullopt;
  const Type signature(this, btf__type_by_id(btf_, id)->type);
  Prototype prototype{.result = signature.info().target, .parameters = signature.members()};
  prototype.is_variadic = !prototype.parameters.empty() && prototype.parameters.back().type.id() == 0;
  if (prototype.is_variadic) prototype.parameters.pop_back();
  return prototype;
}

std::optional<int64_t> Btf::find_enumerator(std::string_view name) const {
  if (enumerators_.empty()) {
    for (uint32_t id = first_own_id(), end = btf__type_cnt(btf_); id < end; ++id) {
      for_each_enumerator(id, [&](std::string_view enumerator, int64_t value) {
        const auto [entry, is_new] = enumerators_.emplace(enumerator, value);
        if (!is_new && entry->second != value) entry->second.reset();
      });
    }
  }
  const auto found = enumerators_.find(name);
  return found != enumerators_.end() ? found->second : std::nullopt;
}

Type Btf::find_record(std::string_view name) const {
  const auto [known, is_new] = records_.try_emplace(std::string(name));
  for (uint32_t id = first_own_id(), end = btf__type_cnt(btf_); is_new && known->second == 0 && id < end; ++id) {
    const btf_type* type = btf__type_by_id(btf_, id);
    if (btf_is_composite(type) && name_at(type->name_off) == name) known->second = id;
  }
  if (known->second != 0) return {this, known->second};
  return kernel_ != nullptr ? kernel_->find_record(name) : Type();
}

TypeInfo Btf::describe(const Type& type) const {
  const btf_type* raw = btf__type_by_id(btf_, type.id());
  if (raw == nullptr) return {};
  const std::string_view name = name_at(raw->name_off);
  const Type target(this, raw->type);
  switch (btf_kind(raw)) {
    case BTF_KIND_INT:
      return {.kind = (btf_int_encoding(raw) & BTF_INT_BOOL) != 0 ? TypeKind::boolean : TypeKind::integer,
              .name = name,
              .size = raw->size,
              .is_signed = (btf_int_encoding(raw) & BTF_INT_SIGNED) != 0};
    case BTF_KIND_FLOAT: return {.kind = TypeKind::floating, .name = name, .size = raw->size};
    case BTF_KIND_PTR: return {.kind = TypeKind::pointer, .size = btf__pointer_size(btf_), .target = target};
    case BTF_KIND_ARRAY:
      return {.kind = TypeKind::array, .size = btf_array(raw)->nelems, .target = Type(this, btf_array(raw)->type)};
    case BTF_KIND_STRUCT: return {.kind = TypeKind::record, .keyword = "struct", .name = name, .size = raw->size};
    case BTF_KIND_UNION: return {.kind = TypeKind::record, .keyword = "union", .name = name, .size = raw->size};
    case BTF_KIND_FWD:
      return {.kind = TypeKind::record,
              .keyword = btf_kflag(raw) ? "union" : "struct",
              .name = name,
              .is_declaration = true};
    case BTF_KIND_ENUM:
    case BTF_KIND_ENUM64:
      return {.kind = TypeKind::enumeration,
              .keyword = "enum",
              .name = name,
              .size = raw->size,
              .is_signed = btf_kflag(raw)};
    case BTF_KIND_TYPEDEF: return {.kind = TypeKind::alias, .name = name, .target = target};
    case BTF_KIND_CONST: return {.kind = TypeKind::qualified, .keyword = "const", .target = target};
    case BTF_KIND_VOLATILE: return {.kind = TypeKind::qualified, .keyword = "volatile", .target = target};
    case BTF_KIND_RESTRICT:
    case BTF_KIND_TYPE_TAG: return {.kind = TypeKind::qualified, .target = target};
    case BTF_KIND_FUNC_PROTO: return {.kind = TypeKind::function, .target = target};
    default: return {};
  }
}

std::vector<Member> Btf::members_of(const Type& type) const {
  std::vector<Member> members;
  const btf_type* raw = btf__type_by_id(btf_, type.id());
  for (int i = 0; raw != nullptr && i < btf_vlen(raw); ++i) {
    if (btf_is_func_proto(raw)) {
      members.push_back({.name = name_at(btf_params(raw)[i].name_off), .type = Type(this, btf_params(raw)[i].type)});
    } else if (btf_is_composite(raw)) {
      members.push_back({.name = name_at(btf_members(raw)[i].name_off),
                         .type = Type(this, btf_members(raw)[i].type),
                         .bit_offset = btf_member_bit_offset(raw, i),
                         .bit_size = btf_member_bitfield_size(raw, i)});
    }
  }
  return members;
}

std::vector<Enumerator> Btf::enumerators_of(const Type& type) const {
  std::vector<Enumerator> all;
  for_each_enumerator(type.id(), [&](std::string_view name, int64_t value) {
    all.push_back({std::string(name), value});
  });
  return all;
}

}  // namespace zond
