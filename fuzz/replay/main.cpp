// fuzz_replay NAME FILE...: gives each file to that fuzzer, in a build without libFuzzer. It names each on stderr
// first.
#include <cstdio>
#include <span>
#include <vector>

#include "base/file.h"
#include "fuzzers.h"

int main(int argc, char** argv) {
  const auto fuzzers = zond::fuzzers_by_name();
  if (argc < 3 || !fuzzers.contains(argv[1])) {
    std::fputs("usage: fuzz_replay NAME FILE...\n", stderr);
    return 2;
  }
  for (const char* path : std::span(argv + 2, argv + argc)) {
    std::fprintf(stderr, "replaying %s\n", path);
    const std::string content = zond::read_file(path);
    const std::vector<uint8_t> exact(content.begin(), content.end());  // so that ASan sees a read past its end
    fuzzers.at(argv[1])(exact.data(), exact.size());
  }
}
