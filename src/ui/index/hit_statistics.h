#pragma once

#include <array>
#include <vector>

#include "analysis/counts/counts.h"
#include "base/batch_worker.h"

namespace zond {

// The counts, and the bars of each row's durations. Their work is mostly cache misses, so another thread takes the hits
// in batches.
class HitStatistics {
 public:
  // How many calls took from 2^(N-1) up to 2^N nanoseconds.
  using Durations = std::array<uint64_t, 65>;

  HitStatistics();

  void add(const Hit& hit) { hits_.add(hit); }

  // Call it once, after the last hit and before the rest.
  void finish() { hits_.catch_up(); }

  const Counts& counts() const { return by_cpu_; }
  Durations durations_of(const CountRow& row) const;

 private:
  struct SiteDurations {
    const HitSite* site = nullptr;
    std::vector<Durations> by_cpu;
  };

  void count(const CountedHit& hit);

  Counts by_cpu_{true};
  std::vector<SiteDurations> durations_;  // by site
  BatchWorker<CountedHit> hits_;
};

}  // namespace zond
