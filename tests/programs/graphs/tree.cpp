// Handles a request that succeeds, and one that throws through a destructor unless there is an argument.
#include <unistd.h>

#include <cstdio>

#define CALLED __attribute__((noipa))

namespace app {

volatile int sum;

CALLED void token(int n) { sum = sum + n; }

struct Guard {
  CALLED ~Guard() { sum = sum + 1; }
};

CALLED void check(int n) {
  if (n == 1) throw n;
  sum = sum + (getppid() > 0 ? 1 : 0);
}

template <typename Number>
CALLED void parse(Number n) {
  const Guard guard;
  check(n);
  token(n);
}

CALLED int handle(int n) {
  try {
    parse(n);
  } catch (int) {
    token(5);
  }
  return sum;
}

}  // namespace app

int main(int argc, char** /*argv*/) {
  app::handle(0);
  std::printf("%d\n", app::handle(argc));
}
