#pragma once

#include <array>
#include <bit>

#include "model/moments.h"

// Whether a difference between two runs stands out from chance. docs/diff.md states the rule.
namespace zond {

// The mean of some values, and how well it is known.
struct Estimate {
  double mean = 0;
  double variance = 0;  // of its logarithm, since slower calls also vary more
  double degrees_of_freedom = 0;

  // For values that are independent of each other.
  static Estimate of(const Moments& values);
};

// Values in their order, as the means of up to 16 groups of neighbours. Calls that follow each other are slow together,
// so those means show how much one run differs from the next far better than single calls do.
class GroupedValues {
 public:
  void add(uint64_t value) {
    Group& group = groups_[full_groups_];
    group.sum += value;
    group.sum_of_logarithms += rough_logarithm(value);
    if (++in_last_group_ == group_size_) close_group();
  }

  // Both leave out the highest and the lowest fifth of the groups, so that a few stalls make no change. The arithmetic
  // mean shows that some calls have become very slow. The geometric one shows that most have, however many stall.
  Estimate arithmetic_mean() const;
  Estimate geometric_mean() const;

 private:
  static constexpr uint32_t kMostGroups = 16;

  struct Group {
    uint64_t sum = 0;
    uint64_t sum_of_logarithms = 0;

    Group operator+(const Group& other) const { return {sum + other.sum, sum_of_logarithms + other.sum_of_logarithms}; }
  };

  // The bits of a float grow as its logarithm does, to within 6%, and cost nothing to take.
  static uint32_t rough_logarithm(uint64_t value) {
    return std::bit_cast<uint32_t>(static_cast<float>(static_cast<int64_t>(value)) + 1);
  }

  void close_group();
  Estimate estimate(double (*mean_of)(const Group&, uint64_t size)) const;

  std::array<Group, kMostGroups + 1> groups_{};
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
