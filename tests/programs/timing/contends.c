// Threads that map and fill memory at once, and so wait for their process's mmap_lock.
#include <pthread.h>
#include <sys/mman.h>

static void* remap(void* result) {
  const size_t size = 8 << 20;
  for (int i = 0; i < 20; ++i)
    munmap(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), size);
  return result;
}

int main(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i) pthread_create(&threads[i], NULL, remap, NULL);
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
  return 0;
}
