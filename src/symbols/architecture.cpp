#include "symbols/architecture.h"

#include <elf.h>

#include "base/strings.h"
#include "symbols/syscall_table.h"

namespace zond {
namespace {

constexpr std::string_view kX86Registers[] = {"ax", "dx", "cx",  "bx",  "si",  "di",  "bp",  "sp",
                                              "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"};
constexpr uint8_t kX86PerfRegisters[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23};
constexpr uint8_t kX86Arguments[] = {5, 4, 1, 2, 8, 9};
constexpr uint16_t kX86SyscallArguments[] = {112, 104, 96, 56, 72, 64};  // di, si, dx, r10, r8, r9

constexpr std::string_view kArm64Registers[] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10", "x11", "x12", "x13", "x14", "x15",
    "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp"};
constexpr uint16_t kArm64SyscallArguments[] = {0, 8, 16, 24, 32, 40};

constexpr std::string_view kArmRegisters[] = {"r0", "r1", "r2",  "r3", "r4", "r5", "r6", "r7",
                                              "r8", "r9", "r10", "fp", "ip", "sp", "lr"};

constexpr uint8_t kInOrder[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

constexpr Architecture kX86{.instruction_set = InstructionSet::x86_64,
                            .name = "x86-64",
                            .multiarch = "x86_64-linux-gnu",
                            .elf_machine = EM_X86_64,
                            .word_size = 8,
                            .registers = kX86Registers,
                            .perf_registers = kX86PerfRegisters,
                            .program_counter = "ip",
                            .perf_program_counter = 8,
                            .stack_pointer = 7,
                            .frame_pointer = 6,
                            .goroutine = 14,
                            .argument_registers = kX86Arguments,
                            .result_register = 0,
                            .link_register = std::nullopt,
                            .float_argument_registers = 8,
                            .result_address_is_an_argument = true,
                            .syscall_prefix = "__x64_sys_",
                            .syscall_argument_offsets = kX86SyscallArguments,
                            .syscalls = kX86Syscalls,
                            .compat_syscalls = kI386Syscalls};

constexpr Architecture kArm64{.instruction_set = InstructionSet::arm64,
                              .name = "arm64",
                              .multiarch = "aarch64-linux-gnu",
                              .elf_machine = EM_AARCH64,
                              .word_size = 8,
                              .registers = kArm64Registers,
                              .perf_registers = kInOrder,
                              .program_counter = "pc",
                              .perf_program_counter = 32,
                              .stack_pointer = 31,
                              .frame_pointer = 29,
                              .goroutine = 28,
                              .argument_registers = {kInOrder, 8},
                              .result_register = 0,
                              .link_register = 30,
                              .float_argument_registers = 8,
                              .result_address_is_an_argument = false,
                              .syscall_prefix = "__arm64_sys_",
                              .syscall_argument_offsets = kArm64SyscallArguments,
                              .syscalls = kArm64Syscalls,
                              .compat_syscalls = kArmSyscalls};

constexpr Architecture kArm{.instruction_set = InstructionSet::arm,
                            .name = "32-bit ARM",
                            .multiarch = "arm-linux-gnueabihf",
                            .elf_machine = EM_ARM,
                            .word_size = 4,
                            .registers = kArmRegisters,
                            .perf_registers = {kInOrder, 15},
                            .program_counter = "pc",
                            .perf_program_counter = 15,
                            .stack_pointer = 13,
                            .frame_pointer = 11,
                            .goroutine = 10,
                            .argument_registers = {kInOrder, 4},
                            .result_register = 0,
                            .link_register = 14,
                            .float_argument_registers = 8,
                            .result_address_is_an_argument = true,
                            .syscall_prefix = "sys_",
                            .syscall_argument_offsets = {},
                            .syscalls = kArmSyscalls};

// "rax", "eax" and "al" are "ax"; "r8d" is "r8"; "sil" is "si".
std::string x86_whole_register(std::string_view name) {
  if (name.size() < 2) return {};
  if (is_digit(name[1])) return std::string(is_digit(name.back()) ? name : name.substr(0, name.size() - 1));
  if (name.size() == 3) return std::string(name.back() == 'l' ? name.substr(0, 2) : name.substr(1));
  return name.back() == 'l' ? std::string{name[0], 'x'} : std::string(name);
}

std::vector<SyscallName> parse_syscall_table(std::string_view table) {
  std::vector<SyscallName> names;
  uint32_t next = 0;
  for (std::string_view word : split_words(table)) {
    if (const auto number = parse_number<uint32_t>(word)) {
      next = *number;
      continue;
    }
    const std::string_view name = take_until(word, '=');
    names.push_back({next++, name, word.empty() ? name : word});
  }
  return names;
}

}  // namespace

const Architecture* Architecture::of_uname(std::string_view machine) {
  if (machine == "x86_64") return &kX86;
  if (machine == "aarch64" || machine == "arm64") return &kArm64;
  return machine.starts_with("arm") && !machine.ends_with('b') ? &kArm : nullptr;
}

const Architecture* Architecture::of_elf(uint16_t machine) {
  for (const Architecture* architecture : {&kX86, &kArm64, &kArm}) {
    if (architecture->elf_machine == machine) return architecture;
  }
  return nullptr;
}

Operand Architecture::fetch_register(uint64_t number) const {
  return number < registers.size() ? Operand::of_register(registers[number]) : Operand();
}

std::optional<uint8_t> Architecture::find_register(std::string_view assembler_name) const {
  std::string whole(assembler_name);
  switch (instruction_set) {
    case InstructionSet::x86_64: whole = x86_whole_register(assembler_name); break;
    case InstructionSet::arm64:
      if (whole.starts_with('w')) whole[0] = 'x';
      break;
    case InstructionSet::arm:
      if (whole == "sl") return 10;
      if (take_prefix(assembler_name, "r")) {
        const auto number = parse_number<uint8_t>(assembler_name);
        if (number && *number < registers.size()) return number;
      }
      break;
  }
  const auto found = std::find(registers.begin(), registers.end(), whole);
  return found != registers.end() ? std::optional<uint8_t>(found - registers.begin()) : std::nullopt;
}

std::vector<SyscallName> Architecture::syscall_names() const { return parse_syscall_table(syscalls); }

std::vector<SyscallName> Architecture::compat_syscall_names() const { return parse_syscall_table(compat_syscalls); }

std::string Architecture::register_form() const {
  std::vector<std::string> values;
  values.reserve(argument_registers.size());
  for (const uint8_t number : argument_registers)
    values.push_back("arg" + std::to_string(values.size() + 1) + "=" + fetch_register(number).text());
  return join(values, " ");
}

}  // namespace zond
