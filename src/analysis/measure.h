#pragma once

#include <cstdint>
#include <string>

namespace zond {

// What the numbers of a profile or a flame graph are.
struct Measure {
  static constexpr std::string_view kCpuTime = "cpu";

  bool is_time = false;
  std::string hit = "hit";  // what is counted: "sample", "call"
  std::string quantity;     // what is added up: kCpuTime, "wall", "bytes_req"; empty if that is the hits themselves

  // "1.2 s", "40 hits", "4096 bytes_req".
  std::string describe(uint64_t amount) const;
};

}  // namespace zond
