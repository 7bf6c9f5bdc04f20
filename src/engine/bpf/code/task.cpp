#include "engine/bpf/code/task.h"

#include "base/glob.h"
#include "decode/preempt_count.h"
#include "engine/bpf/code/text.h"

namespace zond::bpf {
namespace {

constexpr int32_t kX86CompatStatus = 2;
constexpr int32_t kArm64CompatFlag = 1 << 22;

void load_from_task(Program& program, int32_t offset, uint32_t size) {
  if (program.kernel.features.has_typed_task) {
    program.call(Helper::typed_task);
    return program.load(r0, {r0, offset}, size);
  }
  program.call(Helper::task);
  program.follow(offset, size);
}

void jump_if_among(Program& program, Address id, const std::vector<Tid>& ids, Label to) {
  if (!ids.empty()) program.load(r0, id, 4);
  for (const Tid one : ids) program.jump_if(r0, Is::equal, one, to);
}

// Until its exec, the command is a copy of the agent.
void require_not_zond(Program& program, Own own, Label otherwise) {
  const Session& session = program.environment.session;
  const Label is_zond = program.label();
  const Label passed = program.label();
  jump_if_among(program, kTid, session.own_tasks, is_zond);
  if (session.command == 0) program.jump(passed);
  program.load(r0, kTid, 4);
  program.jump_if(r0, Is::unequal, session.command, passed);
  program.load(r0, {kState, state::kHasCommandBegun});
  program.jump_if(r0, Is::unequal, 0, passed);
  program.place(is_zond);
  if (own == Own::counts_in_interrupts) {
    // On x86 a kprobe looks like an NMI, so that is not taken for an interrupt.
    load_preempt_count(program);
    program.jump_if(r0, Is::sharing_bits, preempt::kSoftirq, passed);
    program.jump_if(r0, Is::sharing_bits, preempt::kNmi, otherwise);
    program.jump_if(r0, Is::sharing_bits, preempt::kHardirq, passed);
  }
  program.jump(otherwise);
  program.place(passed);
}

void require_name(Program& program, const std::vector<std::string>& names, Label otherwise) {
  const Label passed = program.label();
  store_task_name(program, kName);
  for (const std::string& name : names) {
    // As TaskFilter has it: a name such as "[worker]" is not meant as a pattern.
    const Label as_pattern = program.label();
    const Label next = program.label();
    const std::string whole = is_glob(name) ? name : name.substr(0, kTaskNameSize - 1);
    require_text(program, {kName, kTaskNameSize}, whole, as_pattern);
    program.jump(passed);
    program.place(as_pattern);
    if (!is_glob(name)) continue;
    require_match(program, {kName, kTaskNameSize}, name, next);
    program.jump(passed);
    program.place(next);
  }
  program.jump(otherwise);
  program.place(passed);
}

}  // namespace

void load_task_ids(Program& program) {
  if (program.other_task) {
    for (const auto& [member, id] : {std::pair("pid", kTid), {"tgid", kProcess}}) {
      program.load(r0, *program.other_task);
      program.follow(program.kernel.offset_of("task_struct", member), 4);
      program.store(id, r0, 4);
    }
    return;
  }
  if (!program.kernel.features.has_typed_task) {
    program.call(Helper::task_ids);
    return program.store(kTid, r0);
  }
  program.call(Helper::typed_task);
  program.load(r1, {r0, program.kernel.offset_of("task_struct", "pid")}, 4);
  program.load(r2, {r0, program.kernel.offset_of("task_struct", "tgid")}, 4);
  program.store(kTid, r1, 4);
  program.store(kProcess, r2, 4);
}

void store_task_name(Program& program, Address to) {
  if (program.other_task) {
    program.load(r3, *program.other_task);
    program.add(r3, program.kernel.offset_of("task_struct", "comm"));
    program.read(Helper::read_kernel, to, kTaskNameSize);
  } else if (program.kernel.features.has_typed_task) {
    const Address name{r0, program.kernel.offset_of("task_struct", "comm")};
    program.call(Helper::typed_task);
    for (uint32_t at = 0; at < kTaskNameSize; at += kWord) {
      program.load(r1, name + at);
      program.store(to + at, r1);
    }
  } else {
    program.read(Helper::task_name, to, kTaskNameSize);
  }
  // The kernel has a name for each CPU's idle task, and a trace has one for all.
  program.load(r0, kTid, 4);
  program.unless(r0, Is::unequal, 0, [&] {
    program.store(to, load<uint64_t>("<idle>\0", needs_swap(false)));
    program.store(to + kWord, 0);
  });
}

void load_preempt_count(Program& program) {
  const KernelFacts& kernel = program.kernel;
  if (!kernel.has_preempt_count()) return program.move(r0, 0);
  if (!kernel.is_x86) return load_from_task(program, kernel.preempt_offset, 4);
  program.point_to_variable(r1, kernel.preempt_variable);
  program.call(Helper::this_cpu);
  program.load(r0, {r0, kernel.preempt_offset}, 4);
}

void load_compat_flag(Program& program) {
  const KernelFacts& kernel = program.kernel;
  load_from_task(program, kernel.offset_of("task_struct", kernel.is_x86 ? "thread_info.status" : "thread_info.flags"),
                 4);
  program.keep_bits(r0, kernel.is_x86 ? kX86CompatStatus : kArm64CompatFlag);
}

void require_task_in_scope(Program& program, Own own, Label otherwise) {
  const Scope& scope = program.environment.scope;
  if (scope.command_only) {
    program.load(r0, kTid, 4);
    jump_if_bit(program, state::kFamily, false, otherwise);
  } else if (scope.has_ids()) {
    const Label passed = program.label();
    jump_if_among(program, kProcess, scope.processes, passed);
    jump_if_among(program, kTid, scope.threads, passed);
    program.jump(otherwise);
    program.place(passed);
  } else if (own != Own::counts) {
    require_not_zond(program, own, otherwise);
  }
  if (!scope.cgroup.empty()) {
    program.point_to_map(r1, Map::cgroup);
    program.move(r2, 0);
    program.call(Helper::is_in_cgroup);
    program.jump_if(r0, Is::unequal, 1, otherwise);
  }
  if (!scope.names.empty()) require_name(program, scope.names, otherwise);
}

void require_cpu_in_scope(Program& program, Label otherwise) {
  const std::vector<uint32_t>& cpus = program.environment.scope.cpus;
  if (cpus.empty()) return;
  const Label passed = program.label();
  for (const uint32_t cpu : cpus) program.jump_if(r0, Is::equal, cpu, passed);
  program.jump(otherwise);
  program.place(passed);
}

void jump_if_bit(Program& program, int32_t bitmap, bool is_set, Label to) {
  program.move(r2, r0);
  program.shift_right(r2, 3);
  program.keep_bits(r2, state::kBitmapSize - 1);
  program.point_into(r1, Map::state, bitmap);
  program.add(r1, r2);
  program.load(r1, {r1}, 1);
  program.keep_bits(r0, 7);
  program.move(r4, r0);  // x86 shifts by this one.
  program.shift_right(r1, r4);
  program.keep_bits(r1, 1);
  program.jump_if(r1, is_set ? Is::unequal : Is::equal, 0, to);
}

// Only one CPU at a time changes a task's bit, but others may change the word.
void set_bit(Program& program, int32_t bitmap, bool value) {
  program.move(r3, 1);
  program.move(r2, r0);
  program.keep_bits(r2, 63);
  program.shift_left(r3, r2);
  program.shift_right(r0, 3);
  program.keep_bits(r0, state::kBitmapSize - kWord);
  program.point_into(r1, Map::state, bitmap);
  program.add(r1, r0);
  program.load(r2, {r1});
  program.keep_bits(r2, r3);
  program.unless(r2, value ? Is::unequal : Is::equal, 0, [&] {
    if (!value) program.negate(r3);
    program.add_atomically({r1}, r3);
  });
}

}  // namespace zond::bpf
