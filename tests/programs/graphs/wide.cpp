// `one` calls nothing, and `all` has a tree of COUNT functions, each of which calls up to four. It calls both for ever.
#include <unistd.h>

volatile int sum;

template <int Number>
__attribute__((noipa)) void node() {
  if constexpr (4 * Number + 1 < COUNT - 1) node<4 * Number + 1>();
  if constexpr (4 * Number + 2 < COUNT - 1) node<4 * Number + 2>();
  if constexpr (4 * Number + 3 < COUNT - 1) node<4 * Number + 3>();
  if constexpr (4 * Number + 4 < COUNT - 1) node<4 * Number + 4>();
  sum = Number;
}

__attribute__((noipa)) void one() { sum = 1; }

__attribute__((noipa)) void all() {
  node<0>();
  sum = 2;
}

int main(int argc, char** /*argv*/) {
  do {
    one();
    all();
  } while (argc > 1 && usleep(10000) == 0);
}
