#include "decode/print/print_expression.h"

#include "decode/print/kernel_printf.h"

namespace zond {

using PrintOp = PrintExpression::Op;

uint64_t PrintEvaluator::compute(const PrintExpression& node) {
  switch (node.op) {
    case PrintOp::field_length: return node.field->bytes(record_).size();
    case PrintOp::cast: return node.type.fit(integer(*node.a));
    case PrintOp::choice: return integer(integer(*node.a) != 0 ? *node.b : *node.c);
    case PrintOp::logical_and: return integer(*node.a) != 0 && integer(*node.b) != 0;
    case PrintOp::logical_or: return integer(*node.a) != 0 || integer(*node.b) != 0;
    case PrintOp::swap_bytes: return swap_bytes(integer(*node.a)) >> (64 - 8 * node.type.size);
    case PrintOp::element: {
      const ByteView bytes = slice(memory(*node.a), integer(*node.b), 1, node.type.size);
      return node.type.fit(load_unsigned(bytes.data(), bytes.size(), needs_swap(layout_.big_endian)));
    }
    default:
      if (node.op < PrintOp::add || node.op > PrintOp::not_equal) return give_up();
      return node.type.fit(arithmetic(node, integer(*node.a), integer(*node.b)));
  }
}

uint64_t PrintEvaluator::arithmetic(const PrintExpression& node, uint64_t a, uint64_t b) {
  const bool is_signed = node.a->type.is_signed;
  const auto signed_a = static_cast<int64_t>(a);
  const auto signed_b = static_cast<int64_t>(b);
  switch (node.op) {
    case PrintOp::add: return a + b;
    case PrintOp::subtract: return a - b;
    case PrintOp::multiply: return a * b;
    case PrintOp::divide:
    case PrintOp::remainder:
      if (b == 0 || (is_signed && signed_a == INT64_MIN && signed_b == -1)) return give_up();
      if (node.op == PrintOp::divide) return is_signed ? signed_a / signed_b : a / b;
      return is_signed ? signed_a % signed_b : a % b;
    case PrintOp::shift_left:
    case PrintOp::shift_right:
      if (b >= 8 * uint64_t{node.type.size}) return give_up();
      return node.op == PrintOp::shift_left ? a << b : is_signed ? signed_a >> b : a >> b;
    case PrintOp::bit_and: return a & b;
    case PrintOp::bit_or: return a | b;
    case PrintOp::bit_xor: return a ^ b;
    case PrintOp::less: return is_signed ? signed_a < signed_b : a < b;
    case PrintOp::less_or_equal: return is_signed ? signed_a <= signed_b : a <= b;
    case PrintOp::equal: return a == b;
    default: return a != b;
  }
}

// `count` elements from the one at `start` on, if they are all there.
ByteView PrintEvaluator::slice(ByteView memory, uint64_t start, uint64_t count, uint64_t stride) {
  const uint64_t available = stride == 0 ? 0 : memory.size() / stride;
  if (stride != 0 && start <= available && count <= available - start)
    return memory.substr(start * stride, count * stride);
  give_up();
  return {};
}

ByteView PrintEvaluator::memory(const PrintExpression& node) {
  switch (node.op) {
    case PrintOp::literal: return node.text;
    case PrintOp::field_memory:
      if (!node.field->is_in(record_)) give_up();
      return node.field->bytes(record_);
    case PrintOp::cast: return memory(*node.a);
    case PrintOp::choice: return memory(integer(*node.a) != 0 ? *node.b : *node.c);
    case PrintOp::advance: {
      const ByteView all = memory(*node.a);
      return all.substr(slice(all, 0, integer(*node.b), node.type.stride).size());
    }
    default: give_up(); return {};
  }
}

void PrintEvaluator::put_string(TextBuffer& out, const PrintExpression& node, size_t limit) {
  if (node.op == PrintOp::choice) return put_string(out, integer(*node.a) != 0 ? *node.b : *node.c, limit);
  if (node.type.kind == CType::Kind::memory) {
    const ByteView bytes = memory(node).substr(0, limit);
    const std::string_view text = bytes.substr(0, bytes.find('\0'));
    return node.op == PrintOp::literal ? put_format_text(out, text) : out.put_printable(text);
  }
  if (node.type.kind != CType::Kind::text) {
    const uint64_t address = integer(node);
    const std::string* text = strings_.find(address);
    if (text == nullptr && address != 0) give_up();
    return out.put_printable((text == nullptr ? "(null)" : std::string_view(*text)).substr(0, limit));
  }

  const size_t start = out.size();
  if (node.op == PrintOp::flags) {
    put_flags(out, node);
  } else if (node.op == PrintOp::symbolic) {
    put_symbolic(out, node);
  } else if (node.op == PrintOp::array) {
    put_array(out, node);
  } else if (node.op == PrintOp::hex) {
    const auto length = std::max(static_cast<int32_t>(integer(*node.b)), 0);
    put_hex_bytes(out, slice(memory(*node.a), 0, length, 1), node.text[0]);
  } else {
    const ByteView mask = memory(*node.a);
    if (!put_bitmap(out, mask, 8 * mask.size(), layout_)) give_up();
  }
  if (out.size() - start > limit) out.truncate(start + limit);
}

void PrintEvaluator::put_flags(TextBuffer& out, const PrintExpression& node) {
  uint64_t rest = integer(*node.a);
  std::string_view separator;
  for (const PrintExpression::Name& name : node.names) {
    if (rest == 0) return;
    if ((rest & name.value) != name.value) continue;
    rest &= ~name.value;
    out.put(separator);
    out.put(name.text);
    separator = node.text;
  }
  if (rest == 0) return;
  if (node.lacks_names) give_up();
  out.put(separator);
  out.put("0x");
  out.put_hex(rest);
}

void PrintEvaluator::put_symbolic(TextBuffer& out, const PrintExpression& node) {
  const uint64_t value = integer(*node.a);
  for (const PrintExpression::Name& name : node.names) {
    if (name.value != value) continue;
    if (name.text.empty()) break;
    return out.put(name.text);
  }
  if (node.lacks_names) give_up();
  out.put("0x");
  out.put_hex(value);
}

void PrintEvaluator::put_array(TextBuffer& out, const PrintExpression& node) {
  const uint64_t stride = integer(*node.c);
  if (stride > 8 || !std::has_single_bit(stride)) give_up();
  const ByteView elements = slice(memory(*node.a), 0, static_cast<uint32_t>(integer(*node.b)), stride);
  out.put('{');
  for (size_t at = 0; at < elements.size(); at += stride) {
    out.put(at == 0 ? "0x" : ",0x");
    out.put_hex(load_unsigned(&elements[at], stride, needs_swap(layout_.big_endian)));
  }
  out.put('}');
}

}  // namespace zond
