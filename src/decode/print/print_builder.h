#pragma once

#include <deque>
#include <string_view>

#include "decode/print/print_expression.h"

namespace zond {

// Makes expression nodes by C's rules for types, and folds constants. Throws Error when an expression grows too big.
class PrintBuilder {
 public:
  using Node = const PrintExpression*;

  PrintBuilder(std::deque<PrintExpression>& nodes, const PageLayout& layout) : nodes_(nodes), layout_(layout) {}

  CType unsigned_long() const { return {.size = static_cast<uint8_t>(layout_.long_size), .is_signed = false}; }
  CType pointer_to(uint8_t stride, bool is_signed = false) const {
    return {CType::Kind::address, unsigned_long().size, is_signed, stride};
  }

  Node add(PrintExpression node);
  Node unknown() { return add({}); }
  Node constant(uint64_t value, CType type = {});
  Node literal(std::string_view text);
  Node field(const Field& field);
  Node field_memory(const Field& field, uint8_t stride, bool is_signed = false);
  Node cast(Node operand, CType type);
  Node truth(Node operand);
  Node unary(char sign, Node operand);
  Node binary(std::string_view sign, Node left, Node right);
  Node choice(Node condition, Node if_true, Node if_false);
  Node element(Node array, Node index);

 private:
  Node pointer_arithmetic(PrintExpression::Op op, Node pointer, Node offset);

  std::deque<PrintExpression>& nodes_;
  const PageLayout& layout_;
};

}  // namespace zond
