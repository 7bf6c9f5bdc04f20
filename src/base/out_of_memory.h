#pragma once

namespace zond {

// From now on a failed allocation throws a std::bad_alloc whose what() is `message`. One that nothing catches, in any
// thread, ends the program with "PROGRAM: MESSAGE" and status 1. Both texts must last.
void explain_running_out_of_memory(const char* program, const char* message);

// For an allocation that a C library has failed.
[[noreturn]] void throw_out_of_memory();

}  // namespace zond
