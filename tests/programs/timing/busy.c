// Spends its time on a CPU in known places. busy MODE MILLISECONDS [LIBRARY]
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(long rounds) {
  for (long i = 0; i < rounds; ++i) sink = i;
}

APART static long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// Each `++sink` keeps a call from becoming a jump.
APART static void half(long unit) { spin(5 * unit); }
APART static void three_tenths(long unit) { spin(3 * unit); }
APART static void fifth(long unit) { spin(2 * unit); }
APART static void other_half(long unit) { three_tenths(unit), fifth(unit), ++sink; }

// The rounds differ in length, so that they do not keep step with the samples.
APART static void shares(void) {
  const long unit = 2000 + rand() % 4000;
  half(unit), other_half(unit), ++sink;
}

APART static void in_handler(int number) { spin(100000L * number); }
APART static void raises(void) { raise(SIGUSR1), ++sink; }

APART static void reads_clock(void) {
  for (int i = 0; i < 2000; ++i) sink = now_ms();
}

APART static void descend(int depth) {
  volatile char room[1024];
  room[0] = 1;
  depth > 0 ? descend(depth - 1) : spin(500000);
  sink = room[0];
}
APART static void deep(void) { descend(40), ++sink; }

APART static void touches_pages(void) {
  const size_t size = 256 * 4096;
  char* pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t at = 0; at < size; at += 4096) pages[at] = 1;
  munmap(pages, size);
}

static void (*loaded)(long);
APART static void calls_loaded(void) { loaded(500000), ++sink; }

// With a frame pointer, as compilers at run time keep for profilers: it counts its argument down.
static void* compile(void) {
  static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, code, sizeof code);
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, "w");
  fprintf(map, "%lx %zx JS:*count down app.js:7\n", (unsigned long)page, sizeof code);
  fclose(map);
  return page;
}

int main(int count, char** words) {
  if (count < 3) return 2;
  const char* mode = words[1];
  signal(SIGUSR1, in_handler);
  if (strcmp(mode, "library") == 0) loaded = dlsym(dlopen(words[3], RTLD_NOW), "in_plugin");
  if (strcmp(mode, "jit") == 0) loaded = compile();
  void (*const round)(void) = loaded != NULL                ? calls_loaded
                              : strcmp(mode, "signal") == 0 ? raises
                              : strcmp(mode, "clock") == 0  ? reads_clock
                              : strcmp(mode, "deep") == 0   ? deep
                              : strcmp(mode, "faults") == 0 ? touches_pages
                                                            : shares;
  for (const long end = now_ms() + atol(words[2]); now_ms() < end;) round();
  return 0;
}
