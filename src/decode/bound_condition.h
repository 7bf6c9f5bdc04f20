#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/glob.h"
#include "decode/event.h"
#include "decode/task_table.h"
#include "decode/typed_value.h"
#include "probe/condition.h"

namespace zond {

// A condition whose names have been looked up in the formats of one probe. It follows the kernel's rules, so it
// agrees with a filter that was given to the kernel: a constant takes the size and sign of its field.
class BoundCondition {
 public:
  // What there is to test. For a call, `event` is its exit.
  struct Subject {
    const Event* event = nullptr;
    const Event* entry = nullptr;
    std::optional<uint64_t> duration_ns;
  };

  enum class Source : uint8_t { event, entry, duration, cpu, task_name };

  struct Node {
    Condition::Kind kind = Condition::Kind::comparison;
    std::vector<Node> operands;
    Source source = Source::event;
    const Field* field = nullptr;
    std::optional<TypedValue> typed;
    Comparison::Op op = Comparison::Op::equal;
    uint64_t number = 0;
    bool is_text = false;
    std::string text;
    std::optional<Glob> glob;
  };

  // `entry` is null for a probe that stands alone. Throws UsageError for an unknown field or an unfit comparison.
  BoundCondition(const Condition& condition, const EventFormat& format, const EventFormat* entry,
                 std::vector<TypedValue> values = {}, std::vector<TypedValue> entry_values = {});

  // Whether it needs more than the call's entry.
  bool needs_exit() const { return needs_exit_; }
  bool needs_duration() const { return needs_duration_; }

  const Node& root() const { return root_; }
  // Whether a typed value that is a pointer or an error is compared as an error.
  static bool is_about_errors(const Node& node);

  // False too when something that it needs is missing.
  bool holds(const Subject& subject, const TraceInfo& info) const;

 private:
  Node bind(const Condition& condition, const EventFormat& format, const EventFormat* entry);
  void bind_comparison(Node& node, const Comparison& comparison, const EventFormat& format, const EventFormat* entry);
  void bind_field(Node& node, const std::string& name, const EventFormat& format, const EventFormat* entry);
  bool bind_typed(Node& node, const Comparison& comparison);
  static bool test_typed(const Node& node, ByteView record);
  static bool test_text(const Node& node, std::string_view text);
  static bool test(const Node& node, const Subject& subject, const TraceInfo& info);

  std::vector<TypedValue> values_;
  std::vector<TypedValue> entry_values_;
  bool needs_exit_ = false;
  bool needs_entry_ = false;
  bool needs_duration_ = false;
  Node root_;
};

}  // namespace zond
