#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace zond {

// What perf can count and take samples by, with its type and config.
struct SampledCounter {
  std::string_view name;
  uint32_t type = 0;
  uint64_t config = 0;
};

// The clock is the first.
std::span<const SampledCounter> sampled_counters();

struct Sampler {
  static constexpr uint32_t kHighestRate = 10'000;

  SampledCounter counter = sampled_counters().front();
  uint32_t rate = 99;  // a second, on each CPU

  bool is_clock() const { return counter.name == sampled_counters().front().name; }
};

}  // namespace zond
