#pragma once

#include "engine/bpf/code/program.h"

// Code that asks about the running task.
namespace zond::bpf {

// Fills in kTid and kProcess, which the rest rely on.
void load_task_ids(Program& program);
void store_task_name(Program& program, Address to);
void load_preempt_count(Program& program);  // into r0

// Into r0, which is not 0 during a system call of a 32-bit program.
void load_compat_flag(Program& program);

// Whose hits are left out where the scope narrows nothing.
enum class Own : uint8_t { counts, counts_in_interrupts, never_counts };

// The question's scope, but for the CPUs.
void require_task_in_scope(Program& program, Own own, Label otherwise);
// r0 has the CPU.
void require_cpu_in_scope(Program& program, Label otherwise);

// These take a task's id in r0, and one of the bitmaps of Map::state. The first leaves r3 alone.
void jump_if_bit(Program& program, int32_t bitmap, bool is_set, Label to);
void set_bit(Program& program, int32_t bitmap, bool value);

}  // namespace zond::bpf
