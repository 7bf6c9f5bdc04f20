#include "decode/bound_condition.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "decode/forms/forms.h"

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

// An enumerator, an error such as -ENOENT, true or false.
std::optional<uint64_t> named_number(const ValueStyle& style, std::string_view name) {
  if (const auto value = style.value_of(name)) return value;
  if (name == "true" || name == "false") return name == "true" ? 1 : 0;
  for (int64_t error = 1; style.may_be_error && error < 1024 && name.starts_with("-E"); ++error) {
    if (errno_name(error) == name.substr(1)) return -error;
  }
  return std::nullopt;
}

}  // namespace

BoundCondition::BoundCondition(const Condition& condition, const EventFormat& format, const EventFormat* entry,
                               std::vector<TypedValue> values, std::vector<TypedValue> entry_values)
    : values_(std::move(values)), entry_values_(std::move(entry_values)), root_(bind(condition, format, entry)) {}

// False if the name is not that of a value from the source.
bool BoundCondition::bind_typed(Node& node, const Comparison& comparison) {
  for (const auto* values : {&values_, &entry_values_}) {
    for (const TypedValue& value : *values) {
      if (value.name() != comparison.field) continue;
      node.typed = value;
      node.source = values == &values_ ? Source::event : Source::entry;
    }
  }
  if (!node.typed) return false;
  (node.source == Source::entry ? needs_entry_ : needs_exit_) = true;
  needs_exit_ |= node.typed->may_come_late();  // It may be filled in during the call.
  node.field = node.typed->field();
  return true;
}

// A pointer that is an error is less than 0, and any other is not. A kernel address has its sign bit set too.
bool BoundCondition::is_about_errors(const Node& node) {
  constexpr int64_t kHighestAddress = -0x10000;
  const ValueStyle& style = node.typed->style();
  const auto wanted = static_cast<int64_t>(node.number);
  return style.may_be_error && !style.is_signed && wanted <= 0 && wanted > kHighestAddress;
}

bool BoundCondition::test_typed(const Node& node, ByteView record) {
  const ValueStyle& style = node.typed->style();
  const auto wanted = static_cast<int64_t>(node.number);
  if (style.kind == ValueStyle::Kind::floating) {
    const auto real = node.typed->real_number(record);
    const auto bound = static_cast<double>(wanted);
    return real && compare<int>(static_cast<int>(*real > bound) - static_cast<int>(*real < bound), node.op, 0);
  }
  const auto number = style.kind == ValueStyle::Kind::text ? node.typed->address(record) : node.typed->number(record);
  if (!number) return false;
  const int64_t extended = sign_extend(*number, style.bits / 8);
  if (is_about_errors(node))
    return compare<int64_t>(extended <= 0 && extended >= -4095 ? extended : INT64_MAX, node.op, wanted);
  if (style.kind == ValueStyle::Kind::text) return compare(*number, node.op, node.number);
  const uint64_t constant = ValueStyle{.bits = style.bits, .is_signed = style.is_signed}.number(node.number);
  return style.is_signed ? compare<int64_t>(*number, node.op, constant) : compare(*number, node.op, constant);
}

void BoundCondition::bind_field(Node& node, const std::string& name, const EventFormat& format,
                                const EventFormat* entry) {
  const Field* in_entry = entry != nullptr ? entry->find(name) : nullptr;
  if (in_entry != nullptr || format.find(name) != nullptr) {
    node.field = in_entry != nullptr ? in_entry : format.find(name);
    node.source = in_entry != nullptr ? Source::entry : Source::event;
    (in_entry != nullptr ? needs_entry_ : needs_exit_) = true;
  } else if (name == kMessageField && is_message(format.kind) && format.find("buf") != nullptr &&
             format.find("buf")->shape == Field::Shape::string) {
    node.field = format.find("buf");
    node.source = Source::event;
  } else if (name == kDurationField && entry != nullptr) {
    node.source = Source::duration;
    needs_duration_ = needs_exit_ = true;
  } else if (is_universal_field(name) && (name.ends_with("cpu") || name == "CPU")) {
    node.source = Source::cpu;
  } else if (is_universal_field(name) && (name.ends_with("comm") || name == "COMM")) {
    node.source = Source::task_name;
  } else {
    auto known = each_of(format.fields, &Field::name);
    throw UsageError(format.name + " has no field '" + name + "'", "its fields are " + join(known, ", "));
  }
}

BoundCondition::Node BoundCondition::bind(const Condition& condition, const EventFormat& format,
                                          const EventFormat* entry) {
  Node node{.kind = condition.kind};
  for (const Condition& operand : condition.operands) node.operands.push_back(bind(operand, format, entry));
  if (node.kind == Condition::Kind::comparison)
    about(subject_of_test(condition.comparison.field),
          [&] { bind_comparison(node, condition.comparison, format, entry); });
  return node;
}

void BoundCondition::bind_comparison(Node& node, const Comparison& comparison, const EventFormat& format,
                                     const EventFormat* entry) {
  const std::string& name = comparison.field;
  node.op = comparison.op;
  if (!bind_typed(node, comparison)) bind_field(node, name, format, entry);
  const ValueStyle::Kind kind = node.typed ? node.typed->style().kind : ValueStyle::Kind::as_fetched;
  const bool is_about_address = kind == ValueStyle::Kind::text && comparison.is_number && node.typed->has_address();
  const Form* form = node.typed ? node.typed->form() : nullptr;
  const bool is_shown_text =
      form != nullptr && form->network_bytes == 0 && form->name != "errno" && !comparison.is_number;
  if (is_about_address || (kind != ValueStyle::Kind::as_fetched && kind != ValueStyle::Kind::text && !is_shown_text)) {
    const auto number = comparison.is_number ? comparison.number : named_number(node.typed->style(), comparison.text);
    if (!number && kind != ValueStyle::Kind::unknown) {
      throw UsageError("'" + name + "' is a number, and \"" + comparison.text +
                       "\" is not the name of one of its values");
    }
    node.number = number.value_or(0);
    return;
  }
  node.is_text = node.field != nullptr ? node.field->shape == Field::Shape::string : node.source == Source::task_name;
  node.is_text |= kind == ValueStyle::Kind::text || is_shown_text;
  if (!node.is_text && node.field != nullptr && node.field->shape == Field::Shape::array)
    throw UsageError("a condition cannot test '" + name + "', which is an array");
  if (node.is_text) {
    if (node.op != Op::equal && node.op != Op::unequal && node.op != Op::matches)
      throw UsageError("'" + name + "' is a string, so it takes ==, != or ~");
    node.text = comparison.text;
    if (node.op == Op::matches) node.glob.emplace(node.text.substr(node.text.starts_with('!') ? 1 : 0));
    return;
  }
  if (!comparison.is_number)
    throw UsageError("'" + name + "' is a number, and cannot be compared with \"" + comparison.text + "\"");
  node.number = node.field != nullptr ? as_type_of(*node.field, comparison.number) : comparison.number;
}

bool BoundCondition::holds(const Subject& subject, const TraceInfo& info) const {
  if ((needs_entry_ && subject.entry == nullptr) || (needs_duration_ && !subject.duration_ns)) return false;
  return test(root_, subject, info);
}

bool BoundCondition::test_text(const Node& node, std::string_view text) {
  return node.glob ? node.glob->matches(text) != node.text.starts_with('!')
                   : (text == node.text) == (node.op == Op::equal);
}

bool BoundCondition::test(const Node& node, const Subject& subject, const TraceInfo& info) {
  const auto holds = [&](const Node& operand) { return test(operand, subject, info); };
  switch (node.kind) {
    case Condition::Kind::all_of: return std::ranges::all_of(node.operands, holds);
    case Condition::Kind::any_of: return std::ranges::any_of(node.operands, holds);
    case Condition::Kind::negation: return !holds(node.operands.front());
    case Condition::Kind::comparison: break;
  }

  // A call belongs to the CPU and the task name that it began with.
  const Event& event = node.source == Source::event || subject.entry == nullptr ? *subject.event : *subject.entry;
  if (node.field != nullptr && !node.field->is_in(event.data)) return false;
  if (node.typed && !node.is_text && node.typed->style().kind != ValueStyle::Kind::as_fetched)
    return test_typed(node, event.data);
  if (node.typed && node.typed->form() != nullptr) {
    TextBuffer shown;
    return node.typed->show(shown, event.data, info) && test_text(node, shown.view());
  }
  if (node.typed && !(node.is_text ? node.typed->text(event.data).has_value() : node.typed->is_known(event.data)))
    return false;
  if (node.is_text) {
    std::string_view text = node.typed              ? *node.typed->text(event.data)
                            : node.field != nullptr ? node.field->string(event.data)
                                                    : info.tasks.name(event.tid, event.ts_ns);
    if (text.ends_with('\n') && is_message(event.format->kind)) text.remove_suffix(1);
    return test_text(node, text);
  }
  if (node.field == nullptr)
    return compare<int64_t>(node.source == Source::cpu ? event.cpu : *subject.duration_ns, node.op, node.number);
  const uint64_t value = node.field->integer(event.data);
  return node.field->is_signed ? compare<int64_t>(value, node.op, node.number) : compare(value, node.op, node.number);
}

}  // namespace zond
