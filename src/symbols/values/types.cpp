#include "symbols/values/types.h"

#include "base/strings.h"

namespace zond {
namespace {

// Damaged debug information can make a type contain itself.
constexpr int kDeepestType = 32;

std::string with_declarator(const std::string& type, const std::string& declarator) {
  return declarator.empty() ? type : type + " " + declarator;
}

std::string declare_type(const Type& type, const std::string& declarator, int depth) {
  if (depth > kDeepestType) return with_declarator("?", declarator);
  const TypeInfo info = type.info();
  const auto around = [&](const std::string& wider) { return declare_type(info.target, wider, depth + 1); };
  const std::string bound = declarator.starts_with('*') ? "(" + declarator + ")" : declarator;
  switch (info.kind) {
    case TypeKind::none: return with_declarator("void", declarator);
    case TypeKind::pointer: return around("*" + declarator);
    case TypeKind::reference: return around("&" + declarator);
    case TypeKind::array: return around(bound + "[" + std::to_string(info.size) + "]");
    case TypeKind::function: return around(bound + "()");
    case TypeKind::qualified:
      if (info.keyword.empty()) return around(declarator);
      if (info.target.info().kind == TypeKind::pointer)
        return around(with_declarator(std::string(info.keyword), declarator));
      return std::string(info.keyword) + " " + around(declarator);
    default: break;
  }
  const std::string name(info.name.empty() ? "{...}" : info.name);
  return with_declarator(info.keyword.empty() ? name : std::string(info.keyword) + " " + name, declarator);
}

}  // namespace

TypeInfo Type::info() const { return source_ != nullptr ? source_->describe(*this) : TypeInfo{}; }

Type Type::underlying() const {
  Type type = *this;
  for (int depth = 0; depth < kDeepestType; ++depth) {
    const TypeInfo info = type.info();
    if (info.kind != TypeKind::alias && info.kind != TypeKind::qualified) return type;
    type = info.target;
  }
  return {};
}

Type Type::complete() const {
  const Type type = underlying();
  const TypeInfo info = type.info();
  if (info.kind != TypeKind::record || !info.is_declaration) return type;
  const Type definition = source_->find_record(info.name);
  return definition.source_ != nullptr ? definition : type;
}

uint64_t Type::size() const {
  uint64_t elements = 1;
  Type type = *this;
  for (int depth = 0; depth < kDeepestType; ++depth) {
    const TypeInfo info = type.complete().info();
    if (info.kind != TypeKind::array) return elements * info.size;
    elements *= info.size;
    type = info.target;
  }
  return 0;
}

std::vector<Member> Type::members() const {
  return source_ != nullptr ? source_->members_of(*this) : std::vector<Member>{};
}

std::vector<Enumerator> Type::enumerators() const {
  return source_ != nullptr ? source_->enumerators_of(*this) : std::vector<Enumerator>{};
}

std::string Type::declare(std::string_view name) const { return declare_type(*this, std::string(name), 0); }

std::string Prototype::declare(std::string_view name) const {
  auto list = each_of(parameters, [](auto& parameter) { return parameter.type.declare(parameter.name); });
  if (is_variadic) list.emplace_back("...");
  return result.declare(std::string(name) + "(" + (list.empty() ? "void" : join(list, ", ")) + ")");
}

}  // namespace zond
