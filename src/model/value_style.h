#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zond {

struct Enumerator {
  std::string name;
  int64_t value = 0;

  bool operator==(const Enumerator&) const = default;
  void members(auto& visit) { visit(name, value); }
};

// How to make a value of the source language out of the bytes that a probe has fetched.
struct ValueStyle {
  enum class Kind : uint8_t {
    as_fetched,  // the kernel's fetch type says it all
    unknown,
    integer,
    pointer,
    boolean,
    floating,
    text,
  };

  Kind kind = Kind::as_fetched;
  uint32_t bits = 64;
  uint32_t shift = 0;  // of a bit field
  int64_t addend = 0;  // all of a constant, for which nothing is fetched
  bool is_signed = false;
  bool is_hex = false;
  bool may_be_error = false;  // -4095 to -1 are errno values
  std::vector<Enumerator> enumerators;

  // Sign-extended where it is signed.
  uint64_t number(uint64_t fetched) const;

  // "BUSY" or "-ENOENT"; empty if the number stands for itself.
  std::string name_of(uint64_t number) const;
  std::optional<int64_t> value_of(std::string_view enumerator_name) const;

  bool operator==(const ValueStyle&) const = default;
  void members(auto& visit) { visit(kind, bits, shift, addend, is_signed, is_hex, may_be_error, enumerators); }
};

// "ENOENT", with the codes that only the kernel sees; empty if there is none.
std::string_view errno_name(int64_t error);

}  // namespace zond
