#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zond {

// `[name=]expression[:type]`.
struct Value {
  std::string name;  // as given, else made from the expression; unique within its probe
  std::string expression;
  std::string type;
  std::string typed;  // the whole word

  // Whether it is in the kernel's fetch syntax, and not a name from the source.
  bool is_fetch() const;
  bool uses_return_value() const;
  // A graph shows such a value for each of its calls.
  bool is_of_any_function() const { return typed == "$args" || typed == "$retval"; }
};

// What the kernel's own `p:NAME SYMBOL` and `r:NAME SYMBOL` add to a probe.
struct RawProbe {
  std::string name;
  std::optional<uint32_t> max_active;
};

struct SpanEnd;

// `WHERE [VALUE...] [if CONDITION]`, taken apart without asking any kernel what WHERE is.
struct Probe {
  std::string typed;
  std::string where;  // without quotes, offset and %return
  std::optional<uint64_t> offset;
  bool at_return = false;
  std::optional<RawProbe> raw;
  std::vector<Value> values;
  std::string condition;                 // it has been checked to parse
  std::vector<std::string> wanted;       // by the verb: each is a value too, where the place has such a variable
  std::shared_ptr<const SpanEnd> until;  // of a span, whose start all the above is

  // Throws UsageError, with a caret under the fault.
  static Probe parse(std::string_view text);

  // It names a place, and perhaps a condition, and nothing more.
  bool is_bare() const { return !raw && !at_return && !offset && values.empty(); }
};

// `until END [on KEY,...] [if CONDITION]`. Both sides have the whole span as their Probe::typed.
struct SpanEnd {
  Probe probe;
  std::vector<std::string> keys;
  std::string condition;  // of the span as a whole
};

constexpr size_t kMostValues = 128;
constexpr size_t kLongestKernelName = 63;

}  // namespace zond
