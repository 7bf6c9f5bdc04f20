#include "analysis/counts/distribution.h"

#include <algorithm>

namespace zond {
namespace {

uint64_t middle_of(uint32_t bucket) {
  const uint32_t shift = std::max(bucket >> kDurationPrecisionBits, 1U) - 1;
  return (uint64_t{bucket - (shift << kDurationPrecisionBits)} << shift) + (uint64_t{1} << shift) / 2;
}

}  // namespace

void Distribution::widen_to(uint32_t index) {
  if (buckets_.empty()) first_bucket_ = index;
  if (index < first_bucket_) {
    buckets_.insert(buckets_.begin(), first_bucket_ - index, 0);
    first_bucket_ = index;
  } else {
    buckets_.resize(index - first_bucket_ + 1);
  }
}

void Distribution::add(const Total& total) {
  if (total.durations) moments_.merge(*total.durations);
  if (!total.durations || !total.range) return;
  min_ = std::min(min_, total.range->first);
  max_ = std::max(max_, total.range->second);
  bucket(bucket_of(total.range->second)) += total.durations->count;
}

void Distribution::merge(const Distribution& other) {
  moments_.merge(other.moments_);
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  for (uint32_t i = 0; i < other.buckets_.size(); ++i) bucket(other.first_bucket_ + i) += other.buckets_[i];
}

uint64_t Distribution::percentile(unsigned percent) const {
  const uint64_t rank = (moments_.count * percent + 99) / 100;
  if (rank >= moments_.count) return max_;
  if (rank <= 1) return min_;
  uint64_t seen = 0;
  for (uint32_t i = 0; i < buckets_.size(); ++i) {
    seen += buckets_[i];
    if (seen >= rank) return std::clamp(middle_of(first_bucket_ + i), min_, max_);
  }
  return max_;
}

std::vector<Bucket> Distribution::by_powers_of_two() const {
  std::vector<Bucket> coarse;
  for (uint32_t i = 0; i < buckets_.size(); ++i) {
    if (buckets_[i] == 0) continue;
    const uint64_t value = std::clamp(middle_of(first_bucket_ + i), min_, max_);
    if (coarse.empty() || value > coarse.back().high) coarse.push_back(Bucket::of_exponent(Bucket::exponent_of(value)));
    Bucket& bucket = coarse.back();
    bucket.hits += buckets_[i];
    bucket.mean += (static_cast<double>(value) - bucket.mean) * static_cast<double>(buckets_[i]) /
                   static_cast<double>(bucket.hits);
  }
  return coarse;
}

}  // namespace zond
