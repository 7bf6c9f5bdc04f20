#include "probe/operand.h"

#include "base/strings.h"

namespace zond {
namespace {

using Base = Operand::Base;

// "+8", "-0x10", or "+u8" for a program's memory.
std::optional<int64_t> parse_offset(std::string_view text) {
  const bool is_negative = take_prefix(text, "-");
  if (!is_negative && !take_prefix(text, "+")) return std::nullopt;
  take_prefix(text, "u");
  const int radix = take_prefix(text, "0x") ? 16 : 10;
  const auto size = parse_number<int64_t>(text, radix);
  return size && is_negative ? -*size : size;
}

// What follows the '@' of `@jiffies+8`, `@0xffff8000` or `@+0x4010`.
std::optional<Operand> parse_variable(std::string_view text) {
  const std::string_view name = text.substr(0, text.find_first_of("+-"));
  const std::string after(text.substr(name.size()));
  const auto offset = after.empty() ? 0 : parse_offset(after);
  const auto address = name.starts_with("0x") ? parse_number(name.substr(2), 16) : std::nullopt;
  if (!offset || (!name.empty() && !address && !is_identifier(name))) return std::nullopt;
  const Base base = address ? Base::address : name.empty() ? Base::file : Base::symbol;
  return Operand{base, std::string(name), address.value_or(0), {{*offset, after}}};
}

Operand parse_base(std::string_view text) {
  for (const Operand& plain : {Operand::stack_pointer(), Operand::result(), Operand{Base::task_name}}) {
    if (text == plain.text()) return plain;
  }
  for (const auto& [word, base] : {std::pair{"$arg", Base::argument}, {"$stack", Base::stack_slot}}) {
    std::string_view digits = text;
    const auto number = take_prefix(digits, word) ? parse_number(digits) : std::nullopt;
    if (number) return {.base = base, .number = *number};
  }
  if (text.starts_with('%') && is_identifier(text.substr(1))) return Operand::of_register(text.substr(1));
  const auto variable = text.starts_with('@') && text.size() > 1 ? parse_variable(text.substr(1)) : std::nullopt;
  return variable.value_or(Operand{Base::other, std::string(text)});
}

std::string text_of(const Operand::Load& load) {
  return load.typed.value_or((load.offset < 0 ? "" : "+") + std::to_string(load.offset));
}

}  // namespace

Operand Operand::parse(std::string_view text) {
  std::vector<Load> outermost_first;
  for (size_t open = 0; (open = text.find('(')) != text.npos && text.ends_with(')');) {
    const auto offset = parse_offset(text.substr(0, open));
    if (!offset) break;
    outermost_first.push_back({*offset, std::string(text.substr(0, open))});
    text = text.substr(open + 1, text.size() - open - 2);
  }
  Operand operand = parse_base(text);
  operand.loads.insert(operand.loads.end(), outermost_first.rbegin(), outermost_first.rend());
  return operand;
}

Operand Operand::load(int64_t offset) const {
  Operand loaded = *this;
  loaded.loads.push_back({offset});
  return loaded;
}

Operand Operand::based_on(Operand start) const {
  start.loads.insert(start.loads.end(), loads.begin(), loads.end());
  return start;
}

std::string Operand::text() const {
  auto load = loads.begin();
  std::string text = name;
  switch (base) {
    case Base::none:
    case Base::other: break;
    case Base::in_register: text = "%" + name; break;
    case Base::stack_pointer: text = "$stack"; break;
    case Base::stack_slot: text = "$stack" + std::to_string(number); break;
    case Base::argument: text = "$arg" + std::to_string(number); break;
    case Base::result: text = "$retval"; break;
    case Base::constant: text = "\\" + std::to_string(number); break;
    case Base::task_name: text = "$comm"; break;
    case Base::event_field:
    case Base::entry_field: text = "$" + name; break;
    case Base::symbol:
    case Base::address:
    case Base::file: text = "@" + name + (load != loads.end() ? text_of(*load++) : ""); break;
  }
  for (; load != loads.end(); ++load) text = text_of(*load) + "(" + text + ")";
  return text;
}

}  // namespace zond
