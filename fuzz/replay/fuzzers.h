#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace zond {

using Fuzzer = int (*)(const uint8_t* data, size_t size);

// fuzz/CMakeLists.txt writes this from the files that it finds.
std::map<std::string_view, Fuzzer> fuzzers_by_name();

}  // namespace zond
