#pragma once

#include <array>

#include "model/moments.h"

// Whether a difference between two runs stands out from chance. docs/diff.md states the rule.
namespace zond {

// The mean of some values, and how well it is known.
struct Estimate {
  double mean = 0;
  double variance = 0;  // of the mean
  double degrees_of_freedom = 0;

  // For values that are independent of each other.
  static Estimate of(const Moments& values);
};

// Values in their order, as the means of up to 16 groups of neighbours. Calls that follow each other are slow together,
// so those means show how much one run differs from the next far better than single calls do.
class GroupedValues {
 public:
  void add(uint64_t value) {
    sums_[full_groups_] += value;
    if (++in_last_group_ == group_size_) close_group();
  }

  // Without the highest and the lowest eighth, so that one stall neither makes a change nor hides one.
  Estimate estimate() const;

 private:
  static constexpr uint32_t kMostGroups = 16;

  void close_group();

  std::array<uint64_t, kMostGroups + 1> sums_{};
  uint64_t group_size_ = 1;
  uint64_t in_last_group_ = 0;
  uint32_t full_groups_ = 0;
};

bool means_differ(const Estimate& before, const Estimate& after);

// `scale` times `after` is what would equal `before` if nothing had changed.
bool counts_differ(uint64_t before, uint64_t after, double scale);

// Whether one is at least a quarter more than the other, and that comes to 1% of `whole`.
bool is_large_enough(double before, double after, double whole);

}  // namespace zond
