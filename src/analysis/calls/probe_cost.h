#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace zond {

// What the probes of a program's graph have cost.
struct ProbeOverhead {
  // One that takes less time than its two probes do.
  struct TinyFunction {
    std::string name;
    uint64_t calls = 0;
  };

  std::optional<uint64_t> hit_ns;
  uint64_t hits = 0;               // within the roots' calls that have returned
  uint64_t roots_ns = 0;           // the durations of those
  std::vector<TinyFunction> tiny;  // the hottest first
  uint64_t calls_too_deep = 0;
};

// Works out what a hit costs from the times between hits that have only a few instructions between them. Those that
// take several times as long as the shortest have had a loop or an interrupt in them, and do not count.
class HitCostEstimate {
 public:
  // True if the result is worth asking for again.
  bool add(uint64_t gap_ns);

  std::optional<uint64_t> hit_ns() const;

 private:
  static constexpr uint32_t kBucketsInAnOctave = 4;

  struct Bucket {
    uint64_t gaps = 0;
    uint64_t sum_ns = 0;
  };

  std::array<Bucket, 64 * kBucketsInAnOctave> buckets_{};
  uint64_t gaps_ = 0;
};

}  // namespace zond
