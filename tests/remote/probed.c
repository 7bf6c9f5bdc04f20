// probed getppid N | calls | tick | flood: a program whose every call is known in advance, on any architecture.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __arm__
#define PROBED __attribute__((noipa, target("arm")))
#else
#define PROBED __attribute__((noipa))
#endif

volatile long total;

// On 32-bit ARM, `wide` skips a register to take an even pair, and the last two are on the stack.
PROBED int mix(int small, long long wide, const char* text, int last) {
  total += small + wide + text[0];
  return -last;
}

// It returns by popping pc on 32-bit ARM, where `mix` may not.
PROBED int nest(int depth) { return depth == 0 ? 0 : total + nest(depth - 1) * nest(0) - total + depth; }

// It ends by jumping into the C library, which on 32-bit ARM is Thumb code.
PROBED size_t length(const char* text) { return strlen(text); }

PROBED void announce(int number, const int* cell) { DTRACE_PROBE3(probed, announced, number, *cell, 7); }

// Debian's compiler for 32-bit ARM makes Thumb code unless it is told otherwise.
__attribute__((noipa)) void usual(void) { total += 1; }

static void make_calls(void) {
  const int cell = -42;
  for (int i = 1; i <= 3; ++i) mix(-i, 0x100000002LL * i, "text", 10 * i);
  nest(2);
  total += length("seven..");
  announce(5, &cell);
  usual();
  syscall(SYS_openat, AT_FDCWD, "/no/such/file", O_RDONLY);
}

int main(int argc, char** argv) {
  const char* what = argc > 1 ? argv[1] : "";
  if (strcmp(what, "calls") == 0) make_calls();
  for (long left = argc > 2 ? atol(argv[2]) : 0; left > 0; --left) syscall(SYS_getppid);
  while (strcmp(what, "tick") == 0 && usleep(20000) == 0) syscall(SYS_getppid);
  while (strcmp(what, "flood") == 0) syscall(SYS_getppid);
  return 0;
}
