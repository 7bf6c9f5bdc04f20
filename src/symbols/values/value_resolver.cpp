#include "symbols/values/value_resolver.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <bit>

#include "base/error.h"
#include "base/near_matches.h"
#include "base/strings.h"

namespace zond {
namespace {

using StyleKind = ValueStyle::Kind;

constexpr size_t kMostEnumerators = 2048;

// A part of the traced program's data, on the way along an expression.
struct Object {
  std::string name;
  Type type;
  Location location;
  uint64_t bit_offset = 0;  // from `location`
  uint32_t bit_size = 0;
  std::vector<Operand> guards;
};

bool is_pointer_kind(TypeKind kind) { return kind == TypeKind::pointer || kind == TypeKind::reference; }

bool is_character(const Type& type) {
  const TypeInfo info = type.underlying().info();
  return info.kind == TypeKind::integer && info.size == 1 && contains(info.name, "char");
}

// `u8 *` and `unsigned char *` are bytes, but for the kernel's file names.
bool is_text(const Type& element, std::string_view name) {
  return is_character(element) && (element.underlying().info().name == "char" || contains(name, "name"));
}

// Moves all that it can of the object's offset into its location.
void settle(Object& object) {
  if (object.location.kind == Location::Kind::pieces) {
    const uint64_t bits = object.bit_size != 0 ? object.bit_size : 8 * object.type.size();
    uint64_t start = 0;
    for (const LocationPiece& piece : object.location.pieces) {
      if (object.bit_offset >= start && object.bit_offset + bits <= start + 8 * piece.size) {
        object.bit_offset -= start;
        object.location = Location(piece.location);
        break;
      }
      start += 8 * piece.size;
    }
  }
  if (object.location.is_in_memory()) {
    object.location.offset += static_cast<int64_t>(object.bit_offset / 8);
    object.bit_offset %= 8;
  }
}

Object pointee_of(Object pointer) {
  const Location& location = pointer.location;
  const bool is_plain_word =
      location.is_in_memory() || (location.kind == Location::Kind::computed && location.offset == 0);
  if (is_plain_word) pointer.guards.push_back(location.fetch());
  return {.name = pointer.name,
          .type = pointer.type.underlying().info().target,
          .location = location.pointee(),
          .guards = std::move(pointer.guards)};
}

// With the fields of anonymous members and base classes, after the record's own.
void collect_fields(const Type& record, uint64_t bit_offset, std::vector<Member>& fields, int depth = 0) {
  std::vector<Member> members = record.complete().members();
  for (Member& member : members) {
    member.bit_offset += bit_offset;
    if (!member.name.empty()) fields.push_back(member);
  }
  for (const Member& member : members) {
    if (member.name.empty() && depth < 16) collect_fields(member.type, member.bit_offset, fields, depth + 1);
  }
}

std::vector<Member> fields_of(const Type& record) {
  std::vector<Member> fields;
  collect_fields(record, 0, fields);
  return fields;
}

template <typename Range>
std::string list_choices(std::string_view wanted, std::string_view heading, const Range& choices) {
  NearMatches near(wanted);
  std::vector<std::string_view> names;
  for (const auto& choice : choices) {
    near.consider(choice.name);
    if (!choice.name.empty() && !includes(names, choice.name)) names.push_back(choice.name);
  }
  const std::string question = near.question();
  return fmt::format("{}{}{}: {}", question, question.empty() ? "" : "\n", heading,
                     names.empty() ? "none" : join(names, ", "));
}

Object part_of(Object object, const Member& field) {
  object.name = field.name;
  object.type = field.type;
  object.bit_offset += field.bit_offset;
  object.bit_size = field.bit_size;
  settle(object);
  return object;
}

// `.` and `->` are the same here, as in a debugger.
Object field_of(Object object, std::string_view name) {
  if (is_pointer_kind(object.type.underlying().info().kind)) object = pointee_of(std::move(object));
  const TypeInfo info = object.type.complete().info();
  if (info.kind != TypeKind::record) {
    throw Error(fmt::format("'{}' has no field '{}': it leads to {}, not to a struct", object.name, name,
                            object.type.declare()));
  }
  if (info.is_declaration) throw Error(fmt::format("the fields of {} are not known", object.type.declare()));
  const std::vector<Member> fields = fields_of(object.type);
  for (const Member& field : fields) {
    if (field.name == name) return part_of(std::move(object), field);
  }
  throw Error(fmt::format("{} has no field '{}'", object.type.underlying().declare(), name),
              list_choices(name, "its fields", fields));
}

Object element_of(Object object, uint64_t index) {
  const TypeInfo info = object.type.underlying().info();
  if (is_pointer_kind(info.kind)) {
    object = pointee_of(std::move(object));
  } else if (info.kind != TypeKind::array) {
    throw Error(fmt::format("'{}' is {}, not a pointer or an array", object.name, object.type.declare()));
  } else if (info.size > 1 && index >= info.size) {
    throw Error(fmt::format("'{}' has only {}", object.name, count_of(info.size, "element")));
  }
  const std::string name = object.name;
  return part_of(std::move(object), {.name = name, .type = info.target, .bit_offset = 8 * index * info.target.size()});
}

Object whole(const Variable& variable) {
  Object object{variable.name, variable.type, variable.location};
  settle(object);
  return object;
}

Object find_variable(const SourceScope& scope, std::string_view name) {
  if (name == "$retval" && scope.result) {
    if (scope.result->type.underlying().info().kind != TypeKind::none) return whole(*scope.result);
    throw Error(fmt::format("{} returns nothing, so it has no $retval", scope.function),
                "--returns and `count` time it without one");
  }
  std::vector<Variable> visible = scope.locals;
  visible.insert(visible.end(), scope.parameters.begin(), scope.parameters.end());
  for (const Variable& variable : visible) {
    if (variable.name == name) return whole(variable);
  }
  if (!scope.parameters.empty() && scope.parameters[0].name == "this") {
    for (const Member& field : fields_of(scope.parameters[0].type.underlying().info().target)) {
      if (field.name == name) return field_of(whole(scope.parameters[0]), name);
    }
  }
  for (const Variable& variable : scope.globals) {
    if (variable.name == name) return whole(variable);
  }
  throw Error(fmt::format("{} has no {} '{}'", scope.function, scope.locals.empty() ? "argument" : "variable", name),
              list_choices(name, scope.locals.empty() ? "its arguments" : "the variables there", visible));
}

std::string_view take_name(std::string_view& text) {
  size_t length = text.starts_with('$') ? 1 : 0;
  while (length < text.size() && is_identifier_char(text[length])) ++length;
  const std::string_view name = text.substr(0, length);
  text.remove_prefix(length);
  return name;
}

Object follow(const SourceScope& scope, std::string_view expression) {
  const size_t stars = std::min(expression.find_first_not_of('*'), expression.size());
  std::string_view rest = expression.substr(stars);
  const auto malformed = [&] {
    return UsageError("cannot understand the value '" + std::string(expression) + "'",
                      point_at(std::string(expression), expression.size() - rest.size()));
  };
  if (root_of(rest).empty()) throw malformed();
  Object object = find_variable(scope, take_name(rest));
  while (!rest.empty()) {
    if (take_prefix(rest, "->") || take_prefix(rest, ".")) {
      const std::string_view name = take_name(rest);
      if (name.empty()) throw malformed();
      object = field_of(std::move(object), name);
    } else if (contains(rest, "]") && take_prefix(rest, "[")) {
      const auto index = parse_number<uint32_t>(rest.substr(0, rest.find(']')));
      if (!index) throw malformed();
      take_until(rest, ']');
      object = element_of(std::move(object), *index);
    } else {
      throw malformed();
    }
  }
  for (size_t i = 0; i < stars; ++i) object = element_of(std::move(object), 0);
  return object;
}

Fetch unknown_value(std::string why) { return {.style = {.kind = StyleKind::unknown}, .why_unknown = std::move(why)}; }

Fetch fetch_number(const Location& location, ValueStyle style) {
  const uint32_t container = std::max(8U, std::bit_ceil(style.shift + style.bits));
  if (container > 64 || style.bits == 0) return unknown_value("it is not a number of at most 64 bits");
  Fetch fetch{.operand = location.fetch(), .type = fmt::format("{}{}", style.is_signed ? 's' : 'u', container)};
  switch (location.kind) {
    case Location::Kind::unknown: return unknown_value(location.why_unknown);
    case Location::Kind::constant:
    case Location::Kind::computed: style.addend = location.offset; break;
    case Location::Kind::pieces: {
      const auto is_half = [](const LocationPiece& piece) {
        return piece.size == 4 && piece.location.kind == Location::Kind::computed && piece.location.offset == 0;
      };
      if (location.pieces.size() != 2 || !is_half(location.pieces[0]) || !is_half(location.pieces[1]))
        return unknown_value("the compiler has split it up");
      fetch = {.operand = location.pieces[0].location.fetch(), .type = "u32"};
      fetch.high_half = location.pieces[1].location.fetch();
      break;
    }
    default: break;
  }
  fetch.style = std::move(style);
  return fetch;
}

Fetch fetch_memory(const Location& location, std::string_view type, StyleKind kind) {
  if (!location.is_known()) return unknown_value(location.why_unknown);
  if (!location.is_in_memory()) return unknown_value("it is not in memory");
  return {.operand = location.fetch(), .type = std::string(type), .style = {.kind = kind}};
}

Fetch guarded(Fetch fetch, const Object& object) {
  if (!fetch.operand.empty()) fetch.guards = object.guards;
  return fetch;
}

bool is_string_type(std::string_view type) { return type == "string" || type == "ustring"; }

ValueStyle style_of(const Object& object, const SourceScope& scope) {
  const Type type = object.type.underlying();
  const TypeInfo info = type.info();
  ValueStyle style{.kind = StyleKind::integer,
                   .bits = object.bit_size != 0 ? object.bit_size : static_cast<uint32_t>(8 * info.size),
                   .shift = static_cast<uint32_t>(object.bit_offset),
                   .is_signed = info.is_signed};
  if (is_pointer_kind(info.kind)) style.kind = StyleKind::pointer;
  if (info.kind == TypeKind::boolean) style.kind = StyleKind::boolean;
  if (info.kind == TypeKind::floating) style.kind = StyleKind::floating;
  if (info.kind == TypeKind::enumeration) style.enumerators = type.enumerators();
  if (style.enumerators.size() > kMostEnumerators) style.enumerators.clear();
  style.is_hex = info.kind == TypeKind::integer && is_flags_name(object.name);
  style.may_be_error = scope.is_kernel && object.name == "$retval" && (info.is_signed || is_pointer_kind(info.kind));
  return style;
}

// Go's `string`, Rust's `&str` and a std::string_view: a pointer and a length, in either order.
Fetch fetch_counted_text(const Object& object, const std::vector<Member>& fields) {
  const bool is_length_first = !is_pointer_kind(fields[0].type.underlying().info().kind);
  const Object bytes = pointee_of(part_of(object, fields[is_length_first ? 1 : 0]));
  const Location length = part_of(object, fields[is_length_first ? 0 : 1]).location;
  Fetch fetch =
      guarded(fetch_memory(bytes.location, fmt::format("u8[{}]", kLongestFetchedArray), StyleKind::text), object);
  if (!fetch.operand.empty()) fetch.length = length.fetch();
  return fetch.operand.empty() || !fetch.length.empty() ? fetch : unknown_value("its length is not known");
}

bool is_string_view(const TypeInfo& info) { return info.name.starts_with("basic_string_view<char,"); }

// That of libstdc++, which begins with the pointer to its text. Most programs only declare the class.
bool is_standard_string(const Type& type) {
  const TypeInfo info = type.complete().info();
  return info.name.starts_with("basic_string<char,") &&
         (info.is_declaration || includes(each_of(fields_of(type), &Member::name), "_M_dataplus"));
}

Fetch fetch_standard_string(const Object& object) {
  Fetch fetch = guarded(
      fetch_memory(object.location.is_in_memory() ? object.location.pointee() : Location(), "string", StyleKind::text),
      object);
  if (!fetch.operand.empty()) fetch.guards.push_back(object.location.fetch());
  return fetch;
}

// The struct that it is, or points to; else empty.
std::string_view record_name_of(const Type& type) {
  const TypeInfo own = type.underlying().info();
  const TypeInfo info = is_pointer_kind(own.kind) ? own.target.underlying().info() : own;
  return info.kind == TypeKind::record ? info.name : "";
}

Fetch fetch_path(Object object, const SourceScope& scope) {
  const std::string_view record = record_name_of(object.type);
  const TypeKind kind = object.type.underlying().info().kind;
  if (kind == TypeKind::integer)
    return guarded(fetch_as(object.location, style_of(object, scope), "path", scope.architecture->word_size), object);
  if (!scope.is_kernel || !is_path_type(record)) {
    throw Error(fmt::format("'{}' is {}, which has no path", object.name, object.type.declare()),
                ":path takes a descriptor, or the kernel's struct file, path or dentry");
  }
  if (is_pointer_kind(kind)) object = pointee_of(std::move(object));
  Fetch fetch = guarded(fetch_memory(object.location, record, StyleKind::text), object);
  fetch.form = "path";
  return fetch;
}

Fetch fetch_readable(Object object, const SourceScope& scope, const ValueType& type) {
  const uint32_t word_size = scope.architecture->word_size;
  if (type.takes == ValueType::Takes::path) return fetch_path(std::move(object), scope);
  const TypeKind kind = object.type.underlying().info().kind;
  const bool is_aggregate = kind == TypeKind::array || kind == TypeKind::record;
  if (type.takes == ValueType::Takes::number && !is_aggregate && (type.size == 0 || !is_pointer_kind(kind)))
    return guarded(fetch_as(object.location, style_of(object, scope), type.form, word_size), object);
  if (!is_aggregate) object = pointee_of(std::move(object));
  return guarded(fetch_object(object.location, type, word_size), object);
}

// The type of the probe language that the C type calls for; empty if it is as readable as it gets.
std::string_view readable_type_of(const Object& object, const SourceScope& scope) {
  const std::string_view record = record_name_of(object.type);
  if (record == "in_addr") return "ip4";
  if (record == "in6_addr") return "ip6";
  if (record.starts_with("sockaddr") || record == "__kernel_sockaddr_storage") return "sockaddr";
  if (!scope.is_kernel) return {};
  if (is_path_type(record)) return "path";
  const TypeInfo plain = object.type.underlying().info();
  if (plain.kind == TypeKind::pointer && plain.target.underlying().info().kind == TypeKind::function) return "symbol";
  TypeInfo info = object.type.info();
  for (int depth = 0; depth < 8 && !info.name.starts_with("__be"); ++depth) {
    if (info.kind == TypeKind::alias || info.kind == TypeKind::qualified) info = info.target.info();
  }
  if (info.name == "__be32" && contains(object.name, "addr")) return "ip4";
  return info.name.starts_with("__be") && object.bit_size == 0 ? info.name.substr(2) : "";
}

// Nothing for a struct, which has no single value.
std::optional<Fetch> fetch_by_own_type(Object object, const SourceScope& scope, int depth = 0) {
  const TypeInfo info = object.type.complete().info();
  if (info.kind == TypeKind::record) {
    const std::vector<Member> fields = fields_of(object.type);
    if (fields.size() == 2 && (info.name == "string" || info.name == "&str" || is_string_view(info)))
      return fetch_counted_text(object, fields);
    if (is_standard_string(object.type)) return fetch_standard_string(object);
    if (fields.size() != 1 || depth > 8) return std::nullopt;
    return fetch_by_own_type(part_of(std::move(object), fields[0]), scope, depth + 1);  // as atomic_t and kuid_t
  }
  if (info.kind == TypeKind::array) {
    if (is_text(info.target, object.name))
      return guarded(fetch_memory(object.location, "string", StyleKind::text), object);
    const TypeInfo element = info.target.underlying().info();
    const bool is_number = element.kind == TypeKind::integer || element.kind == TypeKind::pointer;
    if (!is_number || info.size == 0 || element.size > 8) return std::nullopt;
    const char letter = element.kind == TypeKind::pointer ? 'x' : element.is_signed ? 's' : 'u';
    const std::string type =
        fmt::format("{}{}[{}]", letter, 8 * element.size, std::min(info.size, kLongestFetchedArray));
    return guarded(fetch_memory(object.location, type, StyleKind::as_fetched), object);
  }
  if (info.kind == TypeKind::pointer && is_text(info.target, object.name) && !is_buffer_name(object.name)) {
    const Object text = pointee_of(std::move(object));
    return guarded(fetch_memory(text.location, "string", StyleKind::text), text);
  }
  if (const TypeInfo target = info.target.underlying().info();
      info.kind == TypeKind::reference && depth <= 8 &&
      (target.kind != TypeKind::record || is_string_view(target) || is_standard_string(info.target)))
    return fetch_by_own_type(pointee_of(std::move(object)), scope, depth + 1);
  return guarded(fetch_number(object.location, style_of(object, scope)), object);
}

// A struct that has no single value may have a readable one, as an address has.
std::optional<Fetch> fetch_untyped(const Object& object, const SourceScope& scope) {
  std::optional<Fetch> fetch = fetch_by_own_type(object, scope);
  const auto type = ValueType::of(readable_type_of(object, scope));
  if (!type) return fetch;
  Fetch readable = fetch_readable(object, scope, *type);
  if (!fetch) return readable;
  if (!readable.operand.empty()) fetch->decoded = std::make_shared<Fetch>(std::move(readable));
  return fetch;
}

Fetch fetch_readable_number(const Location& location, const ValueStyle& own, const ValueType& type) {
  ValueStyle style{.kind = StyleKind::integer, .bits = own.bits, .shift = own.shift};
  if (type.size != 0) style.bits = std::min(8 * type.size, own.bits);
  style.is_signed = style.may_be_error = type.form == "errno";
  Fetch fetch = fetch_number(location, style);
  fetch.form = type.form;
  return fetch;
}

// The parts are each pointer, and then its text.
Fetch fetch_strings(Location pointer, uint32_t count, uint32_t word_size) {
  Fetch fetch{.operand = pointer.fetch(), .style = {.kind = StyleKind::text}, .form = "strings"};
  for (uint32_t i = 0; i < count; ++i, pointer.offset += word_size)
    fetch.parts.insert(fetch.parts.end(), {{pointer.fetch()}, {pointer.pointee().fetch(), "string"}});
  return fetch;
}

}  // namespace

Fetch fetch_object(const Location& location, const ValueType& type, uint32_t word_size) {
  if (type.takes == ValueType::Takes::number)
    return fetch_readable_number(location, {.bits = 8 * (type.size != 0 ? type.size : word_size)}, type);
  const std::string bytes = fmt::format("{}[{}]", kBytesType, type.size);
  Fetch fetch = fetch_memory(location, type.takes == ValueType::Takes::path ? kFileType : bytes, StyleKind::text);
  if (fetch.operand.empty()) return fetch;
  if (type.takes == ValueType::Takes::strings) return fetch_strings(location, type.size, word_size);
  fetch.form = type.form;
  fetch.length_name = type.length;
  if (type.form.empty() && type.length.empty()) fetch.length = Operand::constant(type.size);
  return fetch;
}

Fetch fetch_pointee(const Location& pointer, const ValueType& type, uint32_t word_size) {
  return guarded(fetch_object(pointer.pointee(), type, word_size), pointee_of({.location = pointer}));
}

Fetch fetch_as(const Location& location, const ValueStyle& style, std::string_view type, uint32_t word_size) {
  if (type.empty()) return fetch_number(location, style);
  if (const auto readable = ValueType::of(type)) {
    if (readable->takes == ValueType::Takes::number) return fetch_readable_number(location, style, *readable);
    if (readable->takes != ValueType::Takes::path || style.kind == StyleKind::pointer)
      return fetch_pointee(location, *readable, word_size);
    if (location.fetch().empty() || (!location.is_in_memory() && location.offset != 0))
      return unknown_value("it is not stored anywhere as it is");
    return {
        .operand = location.fetch(), .type = std::string(kDescriptorType), .style = {StyleKind::text}, .form = "path"};
  }
  if (is_string_type(type)) {
    Fetch fetch = fetch_memory(location.pointee(), type, StyleKind::text);
    if (!fetch.operand.empty() && location.is_in_memory()) fetch.guards = {location.fetch()};
    return fetch;
  }
  const auto bits = parse_number<uint32_t>(type.substr(1));
  if (bits && contains("usx", type.substr(0, 1))) {
    // A wider type must not bring in the bytes next to the value.
    return fetch_number(location, {.kind = StyleKind::integer,
                                   .bits = std::min(*bits, style.bits),
                                   .shift = style.shift,
                                   .is_signed = type[0] == 's',
                                   .is_hex = type[0] == 'x'});
  }
  if (!location.is_known()) return unknown_value(location.why_unknown);
  const bool is_plain = location.is_in_memory() || (location.kind == Location::Kind::computed && location.offset == 0);
  return is_plain ? Fetch{location.fetch(), std::string(type)} : unknown_value("it is not stored anywhere as it is");
}

Fetch resolve_value(const SourceScope& scope, std::string_view expression, std::string_view type) {
  const bool wants_address = take_prefix(expression, "&");
  const uint32_t word_size = scope.architecture->word_size;
  Object object = follow(scope, expression);
  if (wants_address) {
    if (object.location.kind != Location::Kind::memory) return unknown_value("it has no address that a probe can get");
    if (!object.guards.empty() && object.guards.back() == object.location.operand) object.guards.pop_back();
    const ValueStyle pointer{.kind = StyleKind::pointer, .bits = 8 * word_size};
    return guarded(
        fetch_as(Location::computed(object.location.operand, object.location.offset), pointer, type, word_size),
        object);
  }

  const TypeKind kind = object.type.underlying().info().kind;
  if (type.empty()) {
    if (auto fetch = fetch_untyped(object, scope)) return *fetch;
    throw Error(fmt::format("'{}' is {}, which has no single value", expression, object.type.declare()),
                kind == TypeKind::record ? list_choices("", "name one of its fields", fields_of(object.type))
                                         : fmt::format("name one of its elements, such as {}[0]", expression));
  }
  if (const auto readable = ValueType::of(type)) return fetch_readable(std::move(object), scope, *readable);
  const bool is_aggregate = kind == TypeKind::array || kind == TypeKind::record;
  if (is_string_type(type) || type.ends_with(']')) {
    if (!is_aggregate) object = pointee_of(std::move(object));
    return guarded(fetch_memory(object.location, type, is_string_type(type) ? StyleKind::text : StyleKind::as_fetched),
                   object);
  }
  const ValueStyle any_width{.shift = static_cast<uint32_t>(object.bit_offset)};
  return guarded(fetch_as(object.location, is_aggregate ? any_width : style_of(object, scope), type, word_size),
                 object);
}

Fetch resolve_behind(const SourceScope& scope, const Operand& pointer, std::string_view expression,
                     std::string_view type) {
  const auto guarded_by_pointer = [&](Fetch fetch) {
    fetch.guards.insert(fetch.guards.begin(), pointer);
    return fetch;
  };
  Fetch fetch = guarded_by_pointer(resolve_value(scope, expression, type));
  if (fetch.decoded) fetch.decoded = std::make_shared<Fetch>(guarded_by_pointer(*fetch.decoded));
  return fetch;
}

Fetch resolve_parameter(const SourceScope& scope, const Variable& parameter) {
  return fetch_untyped(whole(parameter), scope).value_or(unknown_value("it is a struct: name one of its fields"));
}

std::string_view root_of(std::string_view expression) {
  expression.remove_prefix(std::min(expression.find_first_not_of("*&"), expression.size()));
  return take_name(expression);
}

bool is_buffer_name(std::string_view name) {
  return contains(name, "buf") || name.ends_with("ptr") || name.ends_with("addr") || name == "data" || name == "page" ||
         name == "optval" || name == "dst" || name == "dest";
}

bool is_flags_name(std::string_view name) { return name.ends_with("flags") || name.ends_with("mask"); }

}  // namespace zond
