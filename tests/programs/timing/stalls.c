// Calls handle() 100 times, of which every 20th is held up for about 150 ms.
// stalls mutex|hog|pipe|compute, or stalls disk DEVICE.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static const long kStallNs = 150000000;

static volatile long sink;
static const char* mode;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t go, is_locked;
static int ends[2], disk;
static char block[4096] __attribute__((aligned(4096)));

static int is(const char* name) { return strcmp(mode, name) == 0; }

static long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline __attribute__((always_inline)) void spin_for_a_stall(void) {
  for (const long end = now_ns() + kStallNs; now_ns() < end;) {
    for (int i = 0; i < 100000; ++i) sink = i;
  }
}

// Each `++sink` keeps a call from becoming a jump.
APART static void write_back(void) { spin_for_a_stall(); }
APART static void hog_the_cpu(void) { spin_for_a_stall(); }
APART static void rebuild_index(void) { spin_for_a_stall(); }
APART static void dawdle(void) { usleep(kStallNs / 1000), ++sink; }

APART static void flush_all(void) {
  pthread_mutex_lock(&lock);
  sem_post(&is_locked);
  write_back();
  pthread_mutex_unlock(&lock), ++sink;
}

static void* culprit(void* result) {
  pthread_setname_np(pthread_self(), is("mutex") ? "flusher" : is("hog") ? "hog" : "writer");
  if (is("hog")) pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){.sched_priority = 50});
  while (sem_wait(&go) == 0) {
    if (is("mutex")) flush_all();
    if (is("hog")) hog_the_cpu();
    if (is("pipe")) dawdle(), sink = write(ends[1], "x", 1);
  }
  return result;
}

APART void handle(int is_slow) {
  pthread_mutex_lock(&lock);
  pthread_mutex_unlock(&lock);
  if (is_slow && is("hog")) sem_post(&go);
  if (is_slow && is("compute")) rebuild_index();
  if (is("pipe")) sink = read(ends[0], block, 1);
  for (int i = 0; is_slow && is("disk") && i < 6; ++i) sink = pread(disk, block, sizeof block, 0);
  ++sink;
}

int main(int count, char** words) {
  if (count < 2 || pipe(ends) != 0) return 2;
  mode = words[1];
  if (is("disk")) disk = open(words[2], O_RDONLY | O_DIRECT);
  cpu_set_t first;
  CPU_ZERO(&first);
  CPU_SET(0, &first);
  if (is("hog")) sched_setaffinity(0, sizeof first, &first);
  if (is("compute")) sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
  sem_init(&go, 0, 0);
  sem_init(&is_locked, 0, 0);
  pthread_t thread;
  pthread_create(&thread, NULL, culprit, NULL);
  usleep(20000);

  for (long call = 1; call <= 100; ++call) {
    const int is_slow = call % 20 == 0;
    if (is_slow && (is("mutex") || is("pipe"))) sem_post(&go);
    if (is_slow && is("mutex")) sem_wait(&is_locked);
    if (!is_slow && is("pipe")) sink = write(ends[1], "x", 1);
    handle(is_slow);
  }
  return 0;
}
