// tree MODE [COUNT]: makes calls whose tree is known, and prints a sum that depends on all of them.
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define CALLED __attribute__((noipa))

static _Thread_local volatile long sum;

CALLED int token(int n) {
  sum += n;
  return n + 1;
}

CALLED int parse(const char* text, int n) { return token(n) + token(atoi(text)) + 1; }

CALLED int fib(int n) {
  if (n < 2) return n;
  const volatile int first = fib(n - 1);
  const volatile int second = fib(n - 2);
  return first + second;
}

// When optimised, each of these two ends by a jump.
CALLED int flush(void) {
  sum += 2;
  return getppid();
}
CALLED int reply(int n) {
  sum += n;
  return flush();
}

CALLED int handle(int n) {
  sum += parse("7", n);
  sum += fib(3);
  sum += reply(n) > 0;
  return 10 * n;
}

static void* handle_some(void* count) {
  for (long n = 0; n < (long)count; ++n) handle((int)n);
  return NULL;
}

static jmp_buf back;
CALLED void give_up(void) { longjmp(back, 1); }
CALLED void attempt(void) {
  token(1);
  give_up();
  sum += 1;
}
CALLED void recover(void) {
  if (setjmp(back) == 0) attempt();
  sum += token(2);
}

// Two coroutines, whose stacks are neighbours in their scheduler's frame, take turns within `job`.
static ucontext_t scheduler, coroutines[2];
CALLED void yield(int id) { sum += swapcontext(&coroutines[id], &scheduler); }
CALLED void job(int id) {
  token(id);
  yield(id);
  sum += fib(id + 1);
}
CALLED void schedule(void) {
  char stacks[2][16384];
  for (int id = 0; id < 2; ++id) {
    getcontext(&coroutines[id]);
    coroutines[id].uc_stack = (stack_t){.ss_sp = stacks[id], .ss_size = sizeof stacks[id]};
    coroutines[id].uc_link = &scheduler;
    makecontext(&coroutines[id], (void (*)(void))job, 1, id);
  }
  for (int turn = 0; turn < 4; ++turn) swapcontext(&scheduler, &coroutines[turn % 2]);
  sum += token(9);
}

CALLED int on_compare(const void* a, const void* b) { return strcmp(a, b); }
CALLED int on_event(int n) { return token(n) + 1; }
static int (*volatile callback)(int) = on_event;
CALLED void dispatch(void) {
  char words[2][2] = {"b", "a"};
  qsort(words, 2, 2, on_compare);
  sum += callback(words[0][0]);
}

CALLED void tiny(void) { sum += 1; }
CALLED void spin(long count) {
  while (count-- > 0) tiny();
  sum += usleep(20000);
}

CALLED void touch(volatile char* page) { *page = 1; }
CALLED void enter_kernel(void) {
  touch(mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  sum += reply(1) > 0;
}

CALLED int descend(long levels) {
  const volatile int below = levels > 1 ? descend(levels - 1) : 0;
  return below + 1;
}

// A request that fails after `check` in the bad run, and whose `store` is slow there.
CALLED int check(int is_bad) { return is_bad ? -13 : 0; }
CALLED void store(int is_slow) { sum += usleep(is_slow ? 40000 : 1000); }
CALLED int request(int is_slow, int is_bad) {
  store(is_slow);
  return check(is_bad) != 0 ? fib(1) + 1 : token(0) + 1;
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "handle";
  const long count = argc > 2 ? atol(argv[2]) : 1;
  pthread_t threads[4];
  if (strcmp(mode, "handle") == 0) handle_some((void*)count);
  for (int i = 0; strcmp(mode, "threads") == 0 && i < 4; ++i)
    pthread_create(&threads[i], NULL, handle_some, (void*)count);
  for (int i = 0; strcmp(mode, "threads") == 0 && i < 4; ++i) pthread_join(threads[i], NULL);
  while (strcmp(mode, "serve") == 0 && usleep(10000) == 0 && handle(1) == 10) continue;
  for (int i = 0; strcmp(mode, "recover") == 0 && i < count; ++i) recover();
  if (strcmp(mode, "schedule") == 0) schedule();
  if (strcmp(mode, "dispatch") == 0) dispatch();
  if (strcmp(mode, "spin") == 0) spin(count);
  if (strcmp(mode, "kernel") == 0) enter_kernel();
  if (strcmp(mode, "descend") == 0) sum += descend(count);
  for (int i = 0; strncmp(mode, "request", 7) == 0 && i < count; ++i)
    request(strstr(mode, "slow") != NULL, strstr(mode, "bad") != NULL);
  printf("%ld\n", sum);
  return 0;
}
