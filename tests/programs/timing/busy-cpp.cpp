// Runs for a second in a method that a thread reaches through the standard library's templates.
#include <chrono>
#include <functional>
#include <thread>

namespace shop {

struct Till {
  volatile long total = 0;

  [[gnu::noinline]] void add_up() {
    for (long i = 0; i < 500'000; ++i) total = i;
  }
};

[[gnu::noinline]] void serve(const std::function<void()>& work) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (std::chrono::steady_clock::now() < end) work();
}

}  // namespace shop

int main() {
  shop::Till till;
  std::thread([&] { shop::serve([&] { till.add_up(); }); }).join();
}
