#include "analysis/bound_condition.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"

namespace zond {
namespace {

using Op = Comparison::Op;

template <typename T>
bool compare(T value, Op op, T constant) {
  switch (op) {
    case Op::equal: return value == constant;
    case Op::unequal: return value != constant;
    case Op::less: return value < constant;
    case Op::less_or_equal: return value <= constant;
    case Op::greater: return value > constant;
    case Op::greater_or_equal: return value >= constant;
    case Op::shares_bits: return (value & constant) != 0;
    case Op::matches: break;
  }
  return false;
}

uint64_t as_type_of(const Field& field, uint64_t number) {
  if (field.is_signed || field.size >= 8) return sign_extend(number, field.size);
  return number & ((uint64_t{1} << 8 * field.size) - 1);
}

}  // namespace

BoundCondition::BoundCondition(const Condition& condition, const EventFormat& format, const EventFormat* entry)
    : root_(bind(condition, format, entry)) {}

void BoundCondition::bind_field(Node& node, const std::string& name, const EventFormat& format,
                                const EventFormat* entry) {
  const Field* in_entry = entry != nullptr ? entry->find(name) : nullptr;
  if (in_entry != nullptr || format.find(name) != nullptr) {
    node.field = in_entry != nullptr ? in_entry : format.find(name);
    node.source = in_entry != nullptr ? Source::entry : Source::event;
    (in_entry != nullptr ? needs_entry_ : needs_exit_) = true;
  } else if (name == kDurationField && entry != nullptr) {
    node.source = Source::duration;
    needs_duration_ = needs_exit_ = true;
  } else if (is_universal_field(name) && (name.ends_with("cpu") || name == "CPU")) {
    node.source = Source::cpu;
  } else if (is_universal_field(name) && (name.ends_with("comm") || name == "COMM")) {
    node.source = Source::task_name;
  } else {
    std::vector<std::string> known;
    for (const Field& field : format.fields) known.push_back(field.name);
    throw UsageError(format.name + " has no field '" + name + "'", "its fields are " + join(known, ", "));
  }
}

BoundCondition::Node BoundCondition::bind(const Condition& condition, const EventFormat& format,
                                          const EventFormat* entry) {
  Node node{.kind = condition.kind};
  for (const Condition& operand : condition.operands) node.operands.push_back(bind(operand, format, entry));
  if (node.kind != Condition::Kind::comparison) return node;

  const Comparison& comparison = condition.comparison;
  const std::string& name = comparison.field;
  bind_field(node, name, format, entry);
  node.op = comparison.op;
  node.is_text = node.field != nullptr ? node.field->shape == Field::Shape::string : node.source == Source::task_name;
  if (node.field != nullptr && node.field->shape == Field::Shape::array) {
    throw UsageError("a condition cannot test '" + name + "', which is an array");
  }
  if (node.is_text) {
    if (node.op != Op::equal && node.op != Op::unequal && node.op != Op::matches) {
      throw UsageError("'" + name + "' is a string, so it takes ==, != or ~");
    }
    node.text = comparison.text;
    if (node.op == Op::matches) node.glob.emplace(node.text.substr(node.text.starts_with('!') ? 1 : 0));
    return node;
  }
  if (!comparison.is_number) {
    throw UsageError("'" + name + "' is a number, and cannot be compared with \"" + comparison.text + "\"");
  }
  node.number = node.field != nullptr ? as_type_of(*node.field, comparison.number) : comparison.number;
  return node;
}

bool BoundCondition::holds(const Subject& subject, const TaskTable& tasks) const {
  if ((needs_entry_ && subject.entry == nullptr) || (needs_duration_ && !subject.duration_ns)) return false;
  return test(root_, subject, tasks);
}

bool BoundCondition::test(const Node& node, const Subject& subject, const TaskTable& tasks) {
  const auto holds = [&](const Node& operand) { return test(operand, subject, tasks); };
  switch (node.kind) {
    case Condition::Kind::all_of: return std::all_of(node.operands.begin(), node.operands.end(), holds);
    case Condition::Kind::any_of: return std::any_of(node.operands.begin(), node.operands.end(), holds);
    case Condition::Kind::negation: return !holds(node.operands.front());
    case Condition::Kind::comparison: break;
  }

  // A call belongs to the CPU and the task name that it began with.
  const Event& event = node.source == Source::event || subject.entry == nullptr ? *subject.event : *subject.entry;
  if (node.is_text) {
    const std::string_view text =
        node.field != nullptr ? node.field->string(event.data) : tasks.name(event.tid, event.ts_ns);
    return node.glob ? node.glob->matches(text) != node.text.starts_with('!')
                     : (text == node.text) == (node.op == Op::equal);
  }
  if (node.field == nullptr) {
    return compare<int64_t>(node.source == Source::cpu ? event.cpu : *subject.duration_ns, node.op, node.number);
  }
  const uint64_t value = node.field->integer(event.data);
  return node.field->is_signed ? compare<int64_t>(value, node.op, node.number) : compare(value, node.op, node.number);
}

}  // namespace zond
