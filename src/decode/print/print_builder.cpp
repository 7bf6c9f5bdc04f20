#include "decode/print/print_builder.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace zond {
namespace {

using BuiltOp = PrintExpression::Op;
constexpr uint32_t kHeaviestExpression = 2000;

bool is_number(const CType& type) { return type.kind == CType::Kind::integer || type.kind == CType::Kind::address; }

CType promoted(const CType& type) {
  return type.size < 4 ? CType{}
                       : CType{.size = type.size, .is_signed = type.is_signed && type.kind == CType::Kind::integer};
}

// C's "usual arithmetic conversions".
CType common_type(const CType& first, const CType& second) {
  const CType a = promoted(first);
  const CType b = promoted(second);
  if (a.size != b.size) return a.size > b.size ? a : b;
  return {.size = a.size, .is_signed = a.is_signed && b.is_signed};
}

BuiltOp operator_of(std::string_view sign) {
  constexpr std::pair<std::string_view, BuiltOp> kOperators[] = {
      {"+", BuiltOp::add},          {"-", BuiltOp::subtract},   {"*", BuiltOp::multiply},
      {"/", BuiltOp::divide},       {"%", BuiltOp::remainder},  {"<<", BuiltOp::shift_left},
      {">>", BuiltOp::shift_right}, {"&", BuiltOp::bit_and},    {"|", BuiltOp::bit_or},
      {"^", BuiltOp::bit_xor},      {"<", BuiltOp::less},       {"<=", BuiltOp::less_or_equal},
      {"==", BuiltOp::equal},       {"!=", BuiltOp::not_equal}, {"&&", BuiltOp::logical_and},
      {"||", BuiltOp::logical_or}};
  for (const auto& [known, op] : kOperators) {
    if (known == sign) return op;
  }
  return BuiltOp::unknown;
}

}  // namespace

PrintBuilder::Node PrintBuilder::add(PrintExpression node) {
  bool is_constant = node.a != nullptr && is_number(node.type);
  for (const Node operand : {node.a, node.b, node.c}) {
    if (operand == nullptr) continue;
    node.weight += operand->weight;
    is_constant = is_constant && operand->op == BuiltOp::constant;
  }
  if (node.weight > kHeaviestExpression) throw Error("an expression is too long");
  if (!is_constant) return &nodes_.emplace_back(std::move(node));

  const KernelStrings no_strings;
  PrintEvaluator evaluator({}, layout_, no_strings);
  const uint64_t value = evaluator.integer(node);
  return evaluator.is_known() ? constant(value, node.type) : unknown();
}

PrintBuilder::Node PrintBuilder::constant(uint64_t value, CType type) {
  return add({.op = BuiltOp::constant, .type = type, .value = type.fit(value)});
}

PrintBuilder::Node PrintBuilder::literal(std::string_view text) {
  return add({.op = BuiltOp::literal,
              .type = {CType::Kind::memory, unsigned_long().size, false, 1},
              .text = std::string(text) + '\0'});
}

PrintBuilder::Node PrintBuilder::field(const Field& field) {
  if (field.shape != Field::Shape::integer) return field_memory(field, field.element_size, field.is_signed);
  const auto kind = field.is_pointer && !field.is_signed ? CType::Kind::address : CType::Kind::integer;
  const uint8_t stride = field.type.ends_with("void *") || field.type.ends_with("char *") ? 1 : 0;
  return add({.op = BuiltOp::field,
              .type = {kind, static_cast<uint8_t>(field.size), field.is_signed, stride},
              .field = &field});
}

PrintBuilder::Node PrintBuilder::field_memory(const Field& field, uint8_t stride, bool is_signed) {
  return add({.op = BuiltOp::field_memory,
              .type = {CType::Kind::memory, unsigned_long().size, is_signed, stride},
              .field = &field});
}

PrintBuilder::Node PrintBuilder::cast(Node operand, CType type) {
  if (operand->op == BuiltOp::unknown) return operand;
  if (!is_number(operand->type)) {
    if (type.kind == CType::Kind::integer) return unknown();
    if (operand->type.kind == CType::Kind::text) return operand;
    type.kind = CType::Kind::memory;
  } else if (!is_number(type)) {
    return unknown();
  } else if (operand->op == BuiltOp::field && type.size == 8) {
    // Values are held extended to 64 bits, so this changes only the type, and the field stays quick to print.
    return add({.op = BuiltOp::field, .type = type, .field = operand->field});
  } else if (type.kind == CType::Kind::integer && operand->type.kind == type.kind && operand->type.size == type.size &&
             operand->type.is_signed == type.is_signed) {
    return operand;
  }
  return add({.op = BuiltOp::cast, .type = type, .a = operand});
}

PrintBuilder::Node PrintBuilder::truth(Node operand) {
  if (is_number(operand->type)) return operand;
  if (operand->op == BuiltOp::choice) return choice(operand->a, truth(operand->b), truth(operand->c));
  return constant(1);
}

PrintBuilder::Node PrintBuilder::unary(char sign, Node operand) {
  switch (sign) {
    case '!': return binary("==", truth(operand), constant(0));
    case '-': return binary("-", constant(0), operand);
    case '~': return binary("^", constant(-1), operand);
    case '+': return binary("+", constant(0), operand);
    case '*': return element(operand, constant(0));
    default:
      if (operand->op == BuiltOp::field) return field_memory(*operand->field, operand->field->size);
      if (operand->op == BuiltOp::element) return binary("+", operand->a, operand->b);
      return operand->op == BuiltOp::field_memory ? field_memory(*operand->field, 0) : unknown();
  }
}

PrintBuilder::Node PrintBuilder::binary(std::string_view sign, Node left, Node right) {
  if (sign == ">" || sign == ">=") return binary(sign == ">" ? "<" : "<=", right, left);
  const BuiltOp op = operator_of(sign);
  if (op == BuiltOp::logical_and || op == BuiltOp::logical_or)
    return add({.op = op, .a = truth(left), .b = truth(right)});
  if (left->op == BuiltOp::unknown || right->op == BuiltOp::unknown) return unknown();

  if (op == BuiltOp::add || op == BuiltOp::subtract) {
    if (left->type.kind != CType::Kind::integer) return pointer_arithmetic(op, left, right);
    if (right->type.kind != CType::Kind::integer) return pointer_arithmetic(op, right, left);
  }
  if (!is_number(left->type) || !is_number(right->type)) return unknown();
  if (op == BuiltOp::shift_left || op == BuiltOp::shift_right)
    return add({.op = op, .type = promoted(left->type), .a = cast(left, promoted(left->type)), .b = right});
  const CType type = common_type(left->type, right->type);
  return add({.op = op, .type = op >= BuiltOp::less ? CType{} : type, .a = cast(left, type), .b = cast(right, type)});
}

// Without the size of what is pointed at, as with `struct page *`, the result is not known.
PrintBuilder::Node PrintBuilder::pointer_arithmetic(BuiltOp op, Node pointer, Node offset) {
  const CType type = pointer->type;
  if (type.stride == 0 || offset->type.kind != CType::Kind::integer) return unknown();
  if (type.kind == CType::Kind::address) {
    const Node bytes = binary("*", offset, constant(type.stride, unsigned_long()));
    return add({.op = op, .type = type, .a = pointer, .b = bytes});
  }
  return op == BuiltOp::add ? add({.op = BuiltOp::advance, .type = type, .a = pointer, .b = offset}) : unknown();
}

PrintBuilder::Node PrintBuilder::choice(Node condition, Node if_true, Node if_false) {
  condition = truth(condition);
  CType type = is_number(if_true->type) ? if_false->type : if_true->type;
  if (is_number(type)) {
    type = common_type(if_true->type, if_false->type);
    if_true = cast(if_true, type);
    if_false = cast(if_false, type);
  }
  if (condition->op == BuiltOp::constant) return condition->value != 0 ? if_true : if_false;
  return add({.op = BuiltOp::choice, .type = type, .a = condition, .b = if_true, .c = if_false});
}

PrintBuilder::Node PrintBuilder::element(Node array, Node index) {
  if (array->type.kind != CType::Kind::memory || array->type.stride == 0) return unknown();
  return add({.op = BuiltOp::element,
              .type = {.size = array->type.stride, .is_signed = array->type.is_signed},
              .a = array,
              .b = index});
}

}  // namespace zond
