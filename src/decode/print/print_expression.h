#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/text_buffer.h"
#include "decode/event_format.h"
#include "decode/kernel_strings.h"

namespace zond {

struct CType {
  enum class Kind : uint8_t {
    integer,
    address,  // a pointer into the kernel: only its value is known
    memory,   // a pointer into the record or to a literal: only what it points at is known
    text,     // the result of __print_flags and the like
  };

  Kind kind = Kind::integer;
  uint8_t size = 4;
  bool is_signed = true;  // for `memory`, of its elements
  uint8_t stride = 0;     // the size of what a pointer points at; 0 if not known

  // A value converted to this type, and extended to 64 bits again.
  uint64_t fit(uint64_t value) const {
    return is_signed && kind == Kind::integer ? sign_extend(value, size) : low_bytes(value, size);
  }
};

// One node of an argument of a print format. C's conversions are explicit `cast` nodes.
struct PrintExpression {
  // clang-format off
  enum class Op : uint8_t {
    unknown, constant, field, field_length, cast, element,
    add, subtract, multiply, divide, remainder, shift_left, shift_right, bit_and, bit_or, bit_xor,
    less, less_or_equal, equal, not_equal, logical_and, logical_or, swap_bytes,
    choice,  // a ? b : c
    literal, field_memory, advance,
    flags, symbolic, hex, array, bitmask,
  };
  // clang-format on

  struct Name {
    uint64_t value = 0;
    std::string text;
  };

  Op op = Op::unknown;
  CType type;
  const PrintExpression* a = nullptr;
  const PrintExpression* b = nullptr;
  const PrintExpression* c = nullptr;
  const Field* field = nullptr;
  uint64_t value = 0;
  std::string text;  // a literal with its NUL, or the separator of flags or bytes
  std::vector<Name> names;
  bool lacks_names = false;  // the value of some name is not known
  uint32_t weight = 1;       // nodes visited at most, which bounds both time and recursion
};

// Evaluates expressions on one record. A value that the record cannot give makes is_known() false from then on.
class PrintEvaluator {
 public:
  PrintEvaluator(ByteView record, const PageLayout& layout, const KernelStrings& strings)
      : record_(record), layout_(layout), strings_(strings) {}

  uint64_t integer(const PrintExpression& node) {
    if (node.op == PrintExpression::Op::constant) return node.value;
    if (node.op != PrintExpression::Op::field) return compute(node);
    if (uint64_t{node.field->offset} + node.field->size > record_.size()) return give_up();
    return node.field->integer(record_);
  }

  ByteView memory(const PrintExpression& node);

  // As %s prints it, cut to `limit` characters.
  void put_string(TextBuffer& out, const PrintExpression& node, size_t limit);

  bool is_known() const { return is_known_; }

  uint64_t give_up() {
    is_known_ = false;
    return 0;
  }

 private:
  uint64_t compute(const PrintExpression& node);
  uint64_t arithmetic(const PrintExpression& node, uint64_t a, uint64_t b);
  ByteView slice(ByteView memory, uint64_t start, uint64_t count, uint64_t stride);
  void put_flags(TextBuffer& out, const PrintExpression& node);
  void put_symbolic(TextBuffer& out, const PrintExpression& node);
  void put_array(TextBuffer& out, const PrintExpression& node);

  ByteView record_;
  const PageLayout& layout_;
  const KernelStrings& strings_;
  bool is_known_ = true;
};

}  // namespace zond
