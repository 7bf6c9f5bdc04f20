// many_functions [CALLS]: a program with 500 functions to probe. It calls each once, and says what one call of `timed`
// takes.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>

template <int Number>
[[gnu::noinline]] long numbered(long value) {
  return value * 3 + Number;
}

template <int... Numbers>
long call_all(std::integer_sequence<int, Numbers...> /*numbers*/) {
  long sum = 0;
  for (long (*function)(long) : {numbered<Numbers>...}) sum += function(1);
  return sum;
}

// It begins as most functions do, by saving a register.
extern "C" [[gnu::noinline]] long timed(long value) { return numbered<0>(value) + value; }

int main(int argc, char** argv) {
  long sum = call_all(std::make_integer_sequence<int, 500>());
  const long calls = argc > 1 ? std::atol(argv[1]) : 1;
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < calls; ++i) sum += timed(i);
  const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
  std::printf("ns per call: %ld\n", static_cast<long>(took.count() / calls));
  return sum == 0 ? 1 : 0;
}
