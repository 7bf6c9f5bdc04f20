/* Reads its own return addresses, as a logger does. Prints "inner outer main outer". */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>

static const char* name_at(void* address) {
  Dl_info found;
  return dladdr(address, &found) && found.dli_sname ? found.dli_sname : "?";
}

__attribute__((noipa)) int inner(void) {
  void* frames[3];
  const int count = backtrace(frames, 3);
  for (int i = 0; i < count; i++) printf("%s ", name_at(frames[i]));
  return printf("%s\n", name_at(__builtin_return_address(0))) + 1;
}

__attribute__((noipa)) int outer(void) { return inner() + 1; }

int main(void) { return outer() < 0; }
