#pragma once

#include "probe/operand.h"

namespace zond {

struct LocationPiece;

// Where a value is at the moment of a hit, in terms that a probe can fetch.
struct Location {
  enum class Kind : uint8_t {
    unknown,
    constant,  // it is `offset`
    computed,  // it is `operand` plus `offset`
    memory,    // it is at the address `operand` plus `offset`
    fixed,     // the same, where `operand` is a kernel symbol or the probed file
    pieces,
  };
  Kind kind = Kind::unknown;
  Operand operand;
  int64_t offset = 0;
  std::vector<LocationPiece> pieces;
  std::string why_unknown = "the compiler has optimised it out";

  static Location unknown(std::string why);
  static Location constant(int64_t value);
  static Location computed(Operand operand, int64_t plus = 0);
  static Location memory(Operand address, int64_t plus);

  bool is_known() const { return kind != Kind::unknown; }
  bool is_in_memory() const { return kind == Kind::memory || kind == Kind::fixed; }

  // Of a computed value it leaves `offset` out.
  Operand fetch() const;

  // Where the object is that this value points to.
  Location pointee() const;
};

struct LocationPiece {
  uint64_t size = 0;
  Location location;
};

}  // namespace zond
