#include "analysis/calls/probe_cost.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/units.h"

namespace zond {

bool HitCostEstimate::add(uint64_t gap_ns) {
  constexpr uint64_t kGapsBetweenUpdates = 64;
  if (gap_ns == 0 || gap_ns > 10 * kMillisecond) return false;
  Bucket& bucket = buckets_[static_cast<size_t>(kBucketsInAnOctave * std::log2(gap_ns))];
  ++bucket.gaps;
  bucket.sum_ns += gap_ns;
  return ++gaps_ < kGapsBetweenUpdates || gaps_ % kGapsBetweenUpdates == 0;
}

// A hit that the kernel must step over costs about three times one that it can emulate.
std::optional<uint64_t> HitCostEstimate::hit_ns() const {
  constexpr size_t kBucketsOfHits = 3 * kBucketsInAnOctave;
  if (gaps_ == 0) return std::nullopt;
  const auto shortest = std::ranges::find_if(buckets_, [](const Bucket& bucket) { return bucket.gaps > 0; });
  Bucket all;
  for (const Bucket& bucket : std::span(shortest, kBucketsOfHits))
    all = {all.gaps + bucket.gaps, all.sum_ns + bucket.sum_ns};
  return all.sum_ns / all.gaps;
}

}  // namespace zond
