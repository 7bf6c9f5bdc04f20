#pragma once

#include <cstdint>
#include <vector>

namespace zond {

// Count, sum and spread of some numbers, without the numbers.
struct Moments {
  uint64_t count = 0;
  uint64_t total = 0;
  double squared_deviations = 0;  // from the mean, which keeps its precision where a sum of squares would not

  double mean() const { return count == 0 ? 0 : static_cast<double>(total) / static_cast<double>(count); }
  double sample_variance() const { return count < 2 ? 0 : squared_deviations / static_cast<double>(count - 1); }

  void add(uint64_t value) {
    // Welford's step, with one division.
    const auto before = static_cast<double>(count++);
    const double distance = static_cast<double>(value) * before - static_cast<double>(total);
    if (count > 1) squared_deviations += distance * distance / (before * (before + 1));
    total += value;
  }
  void merge(const Moments& other);

  // The reverse of merge(), for a part that is in these.
  void remove(const Moments& part);
};

// Moments, extremes and percentiles in constant memory. A percentile is within 0.8% of the true one.
class Distribution {
 public:
  void add(uint64_t value);
  void merge(const Distribution& other);

  const Moments& moments() const { return moments_; }
  uint64_t min() const { return min_; }
  uint64_t max() const { return max_; }

  // By nearest rank: the least value that `percent` of all are at or below.
  uint64_t percentile(unsigned percent) const;

 private:
  uint64_t& bucket(uint32_t index) {
    if (index - first_bucket_ >= buckets_.size()) widen_to(index);
    return buckets_[index - first_bucket_];
  }
  void widen_to(uint32_t index);

  Moments moments_;
  uint64_t min_ = UINT64_MAX;
  uint64_t max_ = 0;
  std::vector<uint64_t> buckets_;  // only the range in use
  uint32_t first_bucket_ = 0;
};

}  // namespace zond
