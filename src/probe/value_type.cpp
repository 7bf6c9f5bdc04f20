#include "probe/value_type.h"

#include "base/strings.h"

namespace zond {
namespace {

// The "count" of "string(count)"; nothing for another type.
std::optional<std::string_view> enclosed_in(std::string_view type, std::string_view opening, char closing) {
  if (!take_prefix(type, opening) || !type.ends_with(closing)) return std::nullopt;
  return type.substr(0, type.size() - 1);
}

std::optional<ValueType> counted_bytes(std::string_view form, std::string_view length) {
  if (length == "$retval") length = "ret";
  if (is_identifier(length))
    return ValueType{form, ValueType::Takes::bytes, ValueType::kMostBytes, std::string(length)};
  const uint32_t size = parse_number<uint32_t>(length).value_or(0);
  if (size == 0 || size > ValueType::kMostBytes) return std::nullopt;
  return ValueType{form, ValueType::Takes::bytes, size};
}

}  // namespace

std::optional<ValueType> ValueType::of(std::string_view type) {
  static const ValueType kPlain[] = {{"ip4", Takes::number, 4},       {"be16", Takes::number, 2},
                                     {"be32", Takes::number, 4},      {"be64", Takes::number, 8},
                                     {"errno", Takes::number},        {"symbol", Takes::number},
                                     {"ip6", Takes::bytes, 16},       {"mac", Takes::bytes, 6},
                                     {"sockaddr", Takes::bytes, 112}, {"path", Takes::path}};
  for (const ValueType& plain : kPlain) {
    if (plain.form == type) return plain;
  }
  if (const auto length = enclosed_in(type, "string(", ')')) return counted_bytes("", *length);
  if (const auto length = enclosed_in(type, "hex(", ')')) return counted_bytes("hex", *length);
  take_prefix(type, "u");
  const uint32_t count = parse_number<uint32_t>(enclosed_in(type, "string[", ']').value_or("")).value_or(0);
  if (count == 0 || count > kMostStrings) return std::nullopt;
  return ValueType{"strings", Takes::strings, count};
}

std::string ValueType::problem_with(std::string_view type) {
  if (of(type)) return {};
  if (contains(type, "string[")) return "expected 1 to " + count_of(kMostStrings, "string") + ", as in string[4]";
  if (type != "hex" && !contains(type, "(")) return {};
  return "expected string(LENGTH) or hex(LENGTH), with a value's name or 1 to " + count_of(kMostBytes, "byte");
}

}  // namespace zond
