#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace zond {

struct LocationPiece;

// Where a value is at the moment of a hit, in terms that a probe can fetch.
struct Location {
  enum class Kind : uint8_t {
    unknown,   // `operand` says why
    constant,  // it is `offset`
    computed,  // it is `operand`, such as "%di" or "+8(%di)", plus `offset`
    memory,    // it is at the address `operand` plus `offset`
    fixed,     // it is at `offset` from `operand`, which is "@symbol" or, for a place in the probed file, "@"
    pieces,
  };

  Kind kind = Kind::unknown;
  std::string operand = "the compiler has optimised it out";
  int64_t offset = 0;
  std::vector<LocationPiece> pieces;

  static Location unknown(std::string why);
  static Location constant(int64_t value);
  static Location computed(std::string operand, int64_t plus = 0);
  static Location memory(std::string address, int64_t plus);

  bool is_known() const { return kind != Kind::unknown; }
  bool is_in_memory() const { return kind == Kind::memory || kind == Kind::fixed; }

  // In the kernel's fetch syntax, without a type. Of a computed value it leaves `offset` out.
  std::string fetch() const;

  // Where the object is that this value points to.
  Location pointee() const;
};

struct LocationPiece {
  uint64_t size = 0;
  Location location;
};

}  // namespace zond
