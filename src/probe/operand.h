#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zond {

// How a probe reaches a value: where it starts, and each load from memory on the way.
struct Operand {
  enum class Base : uint8_t {
    none,
    in_register,  // `name`
    stack_pointer,
    stack_slot,  // `number`, from 0
    argument,    // `number`, from 1
    result,
    constant,  // `number`
    task_name,
    event_field,  // `name`, of a tracepoint
    entry_field,  // `name`, which the call's entry has fetched; `number` is for an engine to say where it is
    // These three are addresses, so they always have a load.
    symbol,   // `name`, in the kernel
    address,  // `number`
    file,     // the start of the probed file
    other,    // the user's `name`, which only the kernel may understand
  };
  struct Load {
    int64_t offset = 0;
    std::optional<std::string> typed;  // the offset as the user wrote it

    bool operator==(const Load&) const = default;
  };

  Base base = Base::none;
  std::string name;
  uint64_t number = 0;
  std::vector<Load> loads;  // the first comes first

  // From the probe language, as in `+8($arg1)`. What is not understood becomes Base::other.
  static Operand parse(std::string_view text);
  static Operand of_register(std::string_view name) { return {Base::in_register, std::string(name)}; }
  static Operand stack_pointer() { return {Base::stack_pointer}; }
  static Operand result() { return {Base::result}; }
  static Operand constant(uint64_t number) { return {.base = Base::constant, .number = number}; }

  bool empty() const { return base == Base::none; }
  // What memory holds at this value plus `offset`.
  Operand load(int64_t offset) const;
  // The same loads, starting from another value.
  Operand based_on(Operand start) const;
  // The reverse of parse().
  std::string text() const;

  bool operator==(const Operand&) const = default;
};

}  // namespace zond
