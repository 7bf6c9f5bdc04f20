/* Three coroutines each call pause_for twice, and come back on another thread than they left. Prints "sum=66". */
#include <pthread.h>
#include <stdio.h>
#include <ucontext.h>

static ucontext_t scheduler, tasks[3];
static char stacks[3][65536];
static int sum;

__attribute__((noipa)) int pause_for(int task) {
  swapcontext(&tasks[task], &scheduler);
  return 10 + task;
}

static void body(int task) {
  for (int i = 0; i < 2; i++) {
    const int result = pause_for(task);
    sum += result;
  }
}

static pthread_barrier_t turn;

static void resume_all(void) {
  for (int task = 0; task < 3; task++) swapcontext(&scheduler, &tasks[task]);
}

static void* help(void* unused) {
  resume_all();
  pthread_barrier_wait(&turn);
  pthread_barrier_wait(&turn);
  return unused;
}

int main(void) {
  for (int task = 0; task < 3; task++) {
    getcontext(&tasks[task]);
    tasks[task].uc_stack = (stack_t){.ss_sp = stacks[task], .ss_size = sizeof stacks[task]};
    tasks[task].uc_link = &scheduler;
    makecontext(&tasks[task], (void (*)(void))body, 1, task);
  }
  pthread_t helper;
  pthread_barrier_init(&turn, 0, 2);
  resume_all();
  pthread_create(&helper, 0, help, 0);
  pthread_barrier_wait(&turn);
  resume_all();
  pthread_barrier_wait(&turn);
  pthread_join(helper, 0);
  printf("sum=%d\n", sum);
}
