// Threads that wait in known ways. Each tells on stderr how long it did: "napper 1003412345".
// With an argument, a thread sleeps for good, and so does the program.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static volatile long sink;
static int ends[2];

static long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

APART static void nap(void) { usleep(200000), ++sink; }

APART static void await_byte(void) {
  char byte = 0;
  sink = read(ends[0], &byte, 1);
}

APART static void sleep_for_good(void) { pause(), ++sink; }

static void time_calls(const char* name, void (*call)(void), int times) {
  pthread_setname_np(pthread_self(), name);
  const long start = now_ns();
  for (int i = 0; i < times; ++i) call();
  fprintf(stderr, "%s %ld\n", name, now_ns() - start);
}

static void* napper(void* result) {
  time_calls("napper", nap, 5);
  return result;
}

static void* reader(void* result) {
  time_calls("reader", await_byte, 1);
  return result;
}

APART static void work(void) {
  for (const long end = now_ns() + 700000000; now_ns() < end;) {
    for (int i = 0; i < 100000; ++i) sink = i;
  }
}

int main(int count, char** words) {
  (void)words;
  if (count > 1) {
    fputs("ready\n", stderr);
    sleep_for_good();
  }
  pthread_t threads[2];
  if (pipe(ends) != 0) return 1;
  pthread_create(&threads[0], NULL, napper, NULL);
  pthread_create(&threads[1], NULL, reader, NULL);
  time_calls("worker", work, 1);
  usleep(800000);
  sink = write(ends[1], "x", 1);
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
  return 0;
}
