#pragma once

// What a capture keeps so that the number of a system call can be named: a 32-bit program has numbers of its own.
namespace zond {

constexpr const char* kAnySyscallTracepoint = "raw_syscalls:sys_enter";

// An attachment, with a line "PID 32" or "PID 64" for each process that ran when the capture began.
constexpr const char* kProcessWidthsAttachment = "process_widths";

// Where the kernel has a place for this probe: its task's next system call is a 32-bit one.
constexpr const char* k32BitCallEvent = "zond_32_bit_call";

}  // namespace zond
