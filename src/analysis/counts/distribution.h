#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "analysis/hist/histogram.h"
#include "model/totals.h"

namespace zond {

// Moments, extremes and percentiles in constant memory. A percentile is within 0.8% of the true one.
class Distribution {
 public:
  void add(uint64_t value) {
    moments_.add(value);
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
    ++bucket(bucket_of(value));
  }
  // For an add() that is soon to come.
  void prefetch(uint64_t value) const {
    if (const uint32_t at = bucket_of(value) - first_bucket_; at < buckets_.size())
      __builtin_prefetch(&buckets_[at], 1);
  }
  // Those of a total that has a range give percentiles and extremes.
  void add(const Total& total);
  void merge(const Distribution& other);

  const Moments& moments() const { return moments_; }
  bool has_percentiles() const { return !buckets_.empty(); }
  uint64_t min() const { return min_; }
  uint64_t max() const { return max_; }

  // By nearest rank: the least value that `percent` of all are at or below.
  uint64_t percentile(unsigned percent) const;

  // The buckets of `hist`. A value within that 0.8% of a bound may be on its other side.
  std::vector<Bucket> by_powers_of_two() const;

 private:
  static uint32_t bucket_of(uint64_t value) {
    const uint32_t shift =
        std::max<uint32_t>(std::bit_width(value), kDurationPrecisionBits + 1) - (kDurationPrecisionBits + 1);
    return (shift << kDurationPrecisionBits) + static_cast<uint32_t>(value >> shift);
  }

  uint64_t& bucket(uint32_t index) {
    if (index - first_bucket_ >= buckets_.size()) widen_to(index);
    return buckets_[index - first_bucket_];
  }
  [[gnu::noinline]] void widen_to(uint32_t index);

  Moments moments_;
  uint64_t min_ = UINT64_MAX;
  uint64_t max_ = 0;
  std::vector<uint64_t> buckets_;  // only the range in use
  uint32_t first_bucket_ = 0;
};

}  // namespace zond
