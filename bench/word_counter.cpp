// word_counter ROUNDS: a fixed amount of ordinary C++ work, in templates, the C library and the allocator.
// It tells how long that took.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace {

[[gnu::noinline]] std::string write_text(std::mt19937& random) {
  std::ostringstream text;
  for (int i = 0; i < 2000; ++i) text << "word" << random() % 500 << ' ';
  return text.str();
}

[[gnu::noinline]] std::map<std::string, int> count_words(const std::string& text) {
  std::map<std::string, int> counts;
  std::istringstream words(text);
  for (std::string word; words >> word;) ++counts[word];
  return counts;
}

[[gnu::noinline]] int commonest(const std::map<std::string, int>& counts) {
  std::vector<std::pair<std::string, int>> ranked(counts.begin(), counts.end());
  std::ranges::sort(ranked, std::greater(), &std::pair<std::string, int>::second);
  return ranked.front().second;
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  const auto start = std::chrono::steady_clock::now();
  std::mt19937 random(count);
  int sum = 0;
  for (int round = std::stoi(words[1]); round > 0; --round) sum += commonest(count_words(write_text(random)));
  const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
  std::printf("us of work: %.0f\n", took.count());
  return sum > 0 ? 0 : 1;
}
