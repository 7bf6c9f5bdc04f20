// A thread is cancelled while it waits in read, below a function with a destructor to run. Prints "cleaned cancelled".
#include <pthread.h>
#include <unistd.h>

#include <cstdio>

struct Cleaner {
  ~Cleaner() { std::printf("cleaned "); }
};

__attribute__((noipa)) long await(int fd) {
  char byte;
  return read(fd, &byte, 1) + 1;
}

static void* work(void* ends) {
  const Cleaner cleaner;
  await(*static_cast<int*>(ends));
  return nullptr;
}

int main() {
  int ends[2];
  pthread_t thread;
  void* result = nullptr;
  if (pipe(ends) != 0 || pthread_create(&thread, nullptr, work, ends) != 0) return 2;
  usleep(100'000);
  pthread_cancel(thread);
  pthread_join(thread, &result);
  std::puts(result == PTHREAD_CANCELED ? "cancelled" : "returned");
}
