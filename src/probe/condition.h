#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace zond {

constexpr std::string_view kDurationField = "duration";

// `field OP constant`.
struct Comparison {
  enum class Op : uint8_t { equal, unequal, less, less_or_equal, greater, greater_or_equal, shares_bits, matches };

  std::string field;
  Op op = Op::equal;
  std::string text;  // the constant, without its quotes
  bool is_number = false;
  uint64_t number = 0;  // two's complement; nanoseconds if it had a unit
  bool has_unit = false;
};

// The kernel's filter language, plus `duration` with units.
struct Condition {
  enum class Kind : uint8_t { comparison, all_of, any_of, negation };

  Kind kind = Kind::comparison;
  Comparison comparison;
  std::vector<Condition> operands;

  // Throws UsageError, with a caret under the fault.
  static Condition parse(std::string_view text);

  // Each name once.
  std::vector<std::string> fields() const;

  // In the syntax of a tracefs `filter` file, on one line.
  std::string to_kernel_filter() const;
};

// Fields that every event has, though its format does not list them or lists them as common.
bool is_universal_field(std::string_view name);

// These take a condition's text, which may be empty.
std::vector<std::string> fields_in(const std::string& condition);
bool mentions(const std::string& condition, std::string_view field);

// "(a) && (b)", where either may be empty.
std::string both_conditions(const std::string& a, const std::string& b);

// "(a) || (b)", where an empty one always holds.
std::string either_condition(const std::string& a, const std::string& b);

}  // namespace zond
