#pragma once

#include <span>

#include "probe/operand.h"

namespace zond {

enum class InstructionSet : uint8_t { x86_64, arm64, arm };

struct SyscallName {
  uint32_t number = 0;
  std::string_view name;
  std::string_view kernel_name;  // which its tracepoints and its function have
};

// All that differs between processors, but for the decoding of instructions (machine_code.h).
// Registers are given by their DWARF numbers.
struct Architecture {
  InstructionSet instruction_set;
  std::string_view name;
  std::string_view multiarch;  // Debian's folder for libraries
  uint16_t elf_machine;
  uint32_t word_size;

  std::span<const std::string_view> registers;  // as the kernel's fetch syntax names them
  std::span<const uint8_t> perf_registers;      // the bit of each in perf's sample_regs_user
  std::string_view program_counter;             // as `registers` are named
  uint8_t perf_program_counter;
  uint8_t stack_pointer;
  uint8_t frame_pointer;
  uint8_t goroutine;  // where Go keeps the running goroutine

  // The C calling convention, for integers and pointers.
  std::span<const uint8_t> argument_registers;
  uint8_t result_register;
  std::optional<uint8_t> link_register;  // without one, a call pushes the return address
  uint32_t float_argument_registers;
  bool result_address_is_an_argument;  // of a struct that is returned in memory

  // A system call's function is this and its name. Where it takes one pt_regs, these are its arguments' offsets.
  std::string_view syscall_prefix;
  std::span<const uint16_t> syscall_argument_offsets;
  std::string_view syscalls;         // see syscall_table.h
  std::string_view compat_syscalls;  // of the 32-bit programs that a 64-bit kernel runs

  // Null for a machine that zond does not know.
  static const Architecture* of_uname(std::string_view machine);
  static const Architecture* of_elf(uint16_t machine);

  // Empty for a register that a probe cannot read.
  Operand fetch_register(uint64_t number) const;

  // From an assembler's name for a register or its low part: "edi", "w0".
  std::optional<uint8_t> find_register(std::string_view assembler_name) const;

  // "arg1=%di arg2=%si ...", for hints.
  std::string register_form() const;

  std::vector<SyscallName> syscall_names() const;
  std::vector<SyscallName> compat_syscall_names() const;

  uint32_t return_address_size() const { return link_register ? 0 : word_size; }
};

}  // namespace zond
