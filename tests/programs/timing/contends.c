// One thread fills memory, and holds the process's mmap_lock nearly all the time. So the other's mmap and munmap wait.
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_int is_done;

static void* fill(void* result) {
  const size_t size = 8 << 20;
  while (!is_done)
    munmap(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), size);
  return result;
}

int main(void) {
  pthread_t filler;
  pthread_create(&filler, NULL, fill, NULL);
  // The pauses keep the two from falling into step.
  for (int i = 0; i < 20; ++i) {
    usleep(3000);
    void* page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    usleep(3000);
    munmap(page, 4096);
  }
  is_done = 1;
  pthread_join(filler, NULL);
  return 0;
}
