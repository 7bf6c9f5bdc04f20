// A program whose every call is known in advance. Tests find its lines by the words in capitals.
//   sample          one round
//   sample forever  a round every 50 ms
//   sample libc     calls into the C library
//   sample syscalls
//   sample stacks   many calls from two callers in turn
#define _GNU_SOURCE
#define _SDT_HAS_SEMAPHORES 1
#include <fcntl.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))

enum colour { RED, GREEN = 5, BLUE = -2 };

struct point {
  int x, y;
};

struct shape {
  const char* name;
  enum colour colour;
  struct point corners[2];
  int tilt : 4;
  unsigned sides : 5;
  bool is_filled;
  char tag[8];
  double scale;
  struct shape* next;
};

volatile long total;
long rounds = 41;
long table[4] = {10, 11, 12, 13};
__attribute__((section(".probes"))) volatile unsigned short sample_tick_semaphore, sample_operands_semaphore;

PROBED int area(const struct shape* shape, int factor) {
  int width = shape->corners[1].x - shape->corners[0].x;
  int result = width * factor;
  total += width;  // AREA_LINE
  total += result;
  return result;
}

PROBED long many(char a, short b, int c, long d, unsigned e, const char* f, long seventh, int eighth) {
  return a + b + c + d + e + f[0] + seventh + eighth;
}

PROBED int by_value(struct point point, double ratio, int last) { return point.x + point.y + (int)ratio + last; }

static inline __attribute__((always_inline)) void add(long amount) {
  total += amount;  // ADD_LINE
}

PROBED void first_user(long n) { add(n); }

PROBED void second_user(long n) {
  total = 0;
  add(n);
}

PROBED int nap(int milliseconds) { return usleep(1000 * milliseconds) - milliseconds; }

PROBED void leaf(void) { total += 1; }

PROBED void middle(void) {
  volatile char room[600];
  room[0] = 1;
  leaf();  // MIDDLE_LINE
  total += room[0];
}

PROBED void outer(void) {
  middle();
  total += 1;
}

PROBED void fire(long index, const long* row) {
  if (sample_tick_semaphore) STAP_PROBE2(sample, tick, (int)-index, "first");
  if (sample_tick_semaphore) STAP_PROBE2(sample, tick, (signed char)-7, "second");
  if (sample_operands_semaphore) {
    // clang-format off
    __asm__ volatile(STAP_PROBE_ASM(sample, operands, -4@$5 -8@8(%%rsi) -8@8(%%rsi,%%rdi,8) -8@rounds(%%rip) 1@%%dil)
                     :
                     : "D"(index), "S"(row));
    // clang-format on
  }
}

// The kernel takes this AVX-512 instruction for a jump. It is here to be looked at, and is never run.
__asm__(
    ".text; .type vector_first,@function; vector_first: vpbroadcastb %esi,%ymm17; ret; .size "
    "vector_first,.-vector_first");

static void run_round(void) {
  struct shape last = {.name = "last"};
  struct shape box = {"box", BLUE, {{1, 2}, {8, 9}}, -3, 17, true, "tagged", 1.5, &last};
  area(&box, 3);
  area(&last, -1);
  many('a', -2, -3, -4, 4000000000U, "sixth", -7, 8);
  by_value((struct point){3, 4}, 2.5, 9);
  first_user(100);
  second_user(200);
  nap(20);
  outer();
  fire(2, table);
}

static void call_libc(void) {
  static const char text[] = "a text of a length that no other has, 41.";
  size_t (*volatile length_of)(const char*) = strlen;
  char path[4096];
  jmp_buf place;
  for (int i = 0; i < 100; ++i) total += (long)length_of(text);
  for (int i = 0; i < 3; ++i) total += realpath("/", path) != NULL;
  for (int i = 0; i < 5; ++i) close(open("/dev/null", O_RDONLY));
  const int zero = open("/dev/zero", O_RDONLY);
  total += read(zero, path, 0x400);
  total += read(zero, path, 0x10);
  if (setjmp(place) == 0) longjmp(place, 1);
}

// The path is on a page that the program has mapped and never touched.
static void call_kernel(void) {
  const int file = memfd_create("path", 0);
  total += write(file, "/untouched/path", 16);
  const char* untouched = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0);
  syscall(SYS_openat, AT_FDCWD, untouched, O_RDONLY);
  char missing[] = "/missing";
  for (int i = 0; i < 7; ++i) syscall(SYS_openat, AT_FDCWD, missing, O_RDONLY | O_NOFOLLOW);
  for (int i = 0; i < 11; ++i) syscall(SYS_getppid);
  const int zero = open("/dev/zero", O_RDONLY);
  char buffer[77];
  total += read(zero, buffer, sizeof buffer);
  nap(20);
}

PROBED void numbered(int number) { total += getpgid(1000000 + number); }

PROBED void from_even(int number) {
  numbered(number);
  total += 2;
}

PROBED void from_odd(int number) {
  numbered(number);
  total += 1;
}

int main(int count, char** arguments) {
  const char* mode = count > 1 ? arguments[1] : "";
  if (strcmp(mode, "libc") == 0) {
    call_libc();
  } else if (strcmp(mode, "syscalls") == 0) {
    call_kernel();
  } else if (strcmp(mode, "stacks") == 0) {
    for (int i = 0; i < 1000; ++i) (i % 2 == 0 ? from_even : from_odd)(i);
  } else {
    do run_round();
    while (strcmp(mode, "forever") == 0 && usleep(30000) == 0);
  }
  return 0;
}
