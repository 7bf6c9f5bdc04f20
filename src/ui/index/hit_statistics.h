#pragma once

#include <array>
#include <vector>

#include "analysis/counts/counts.h"
#include "base/job.h"

namespace zond {

// The counts, and the bars of each row's durations. Their work is mostly cache misses, so another thread takes the hits
// in batches.
class HitStatistics {
 public:
  // How many calls took from 2^(N-1) up to 2^N nanoseconds.
  using Durations = std::array<uint64_t, 65>;

  HitStatistics();

  void add(const Hit& hit) {
    filling_.emplace_back(hit);
    if (filling_.size() == kBatchSize) hand_over();
  }

  // Call it once, after the last hit and before the rest.
  void finish();

  const Counts& counts() const { return by_cpu_; }
  Durations durations_of(const CountRow& row) const;

 private:
  static constexpr size_t kBatchSize = 32768;

  struct SiteDurations {
    const HitSite* site = nullptr;
    std::vector<Durations> by_cpu;
  };

  void hand_over();
  void count(const CountedHit& hit);

  std::vector<CountedHit> filling_;
  // The job's, and on a cache line of their own.
  alignas(64) std::vector<CountedHit> handed_over_;
  Counts by_cpu_{true};
  std::vector<SiteDurations> durations_;  // by site
  Job job_;
};

}  // namespace zond
