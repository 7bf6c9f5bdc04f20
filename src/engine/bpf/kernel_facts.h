#pragma once

#include <linux/bpf.h>

#include "engine/kernel_structs.h"
#include "symbols/architecture.h"
#include "symbols/kernel/btf.h"
#include "target/kernel.h"

namespace zond::bpf {

// Attach types that are newer than the headers.
constexpr uint32_t kUprobeMulti = 48;
constexpr uint32_t kKprobeSession = 56;

// What programs must know of the kernel that they are for, beside Kernel::bpf.
class KernelFacts {
 public:
  // Throws EngineCannot for a kernel that has no BPF for zond.
  explicit KernelFacts(const Kernel& kernel);

  // In bytes, through structs within structs. Throws EngineCannot if there is no such member.
  int32_t offset_of(std::string_view record, std::string_view path) const;
  bool has_member(std::string_view record, std::string_view path) const {
    return structs_.find(record, path).has_value();
  }

  // Throws EngineCannot if there is none.
  uint32_t function_id(std::string_view name) const;

  // In pt_regs; nothing for a name that is no register.
  std::optional<int32_t> offset_of_register(std::string_view name) const;

  uint32_t cpu_limit() const { return kernel.possible_cpus.back() + 1; }

  // Each return that a multi link awaits takes from a pool there, of two for each function and CPU.
  bool has_return_pool() const { return has_member("fprobe", "rethook"); }
  bool has_roomy_sessions() const { return features.has_kprobe_session && !has_return_pool(); }
  // Where it does, the hits of other tasks on that CPU are skipped until a trampoline's program goes on.
  bool preempts_trampolines() const;

  const Kernel& kernel;
  const BpfFeatures& features;
  const Btf& btf;
  const Architecture& architecture;
  const bool is_x86 = architecture.instruction_set == InstructionSet::x86_64;
  bool stops_recursion = false;  // of a program into itself

  // Without it, programs take every hit for one of a task, and none for one of an interrupt.
  bool has_preempt_count() const { return !is_x86 || preempt_variable != 0; }
  // On x86 it is in a per-CPU variable, and on arm64 in the task.
  uint32_t preempt_variable = 0;
  int32_t preempt_offset = 0;

 private:
  KernelStructs structs_{btf};
};

}  // namespace zond::bpf
