// churn STOP_FILE: until that file exists, it starts some short-lived tasks each second and computes a little.
// Each task calls getppid once, and it prints how many there were.
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

namespace {

constexpr int kForksInRound = 18;

volatile long sink;

void call_getppid() { ::syscall(SYS_getppid); }

void in_child(const char* program) {
  const pid_t child = ::fork();
  if (child == 0) {
    if (program != nullptr) ::execl(program, program, nullptr);
    call_getppid();
    ::_exit(0);
  }
  if (::waitpid(child, nullptr, 0) != child) std::abort();
}

}  // namespace

// The two differ, so that the compiler cannot make one of them.
extern "C" [[gnu::noinline]] void three_quarters(long unit) {
  for (long i = 0; i < 3 * unit; ++i) sink = i;
}

extern "C" [[gnu::noinline]] void one_quarter(long unit) {
  for (long i = 0; i < unit; ++i) sink = i;
}

int main(int argc, char** argv) {
  if (argc < 2) {
    call_getppid();
    return 0;
  }
  std::puts("begun");
  std::fflush(stdout);
  long tasks = 0;
  for (long round = 0; ::access(argv[1], F_OK) != 0; ++round) {
    for (int i = 0; i < kForksInRound; ++i) in_child(nullptr);
    in_child(argv[0]);
    std::thread(call_getppid).join();
    tasks += kForksInRound + 2;
    // The rounds differ in length, so that they do not keep step with a profile's samples.
    const long unit = 1'500'000 + round * 104'729 % 1'500'000;
    three_quarters(unit);
    one_quarter(unit);
    ::sleep(1);
  }
  std::printf("tasks: %ld\n", tasks);
}
