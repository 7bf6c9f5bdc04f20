#include "analysis/diff/significance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace zond {
namespace {

// By chance, one in 150,000.
constexpr double kStandardDeviations = 4.5;

}  // namespace

Estimate Estimate::of(const Moments& values) {
  const auto count = static_cast<double>(values.count);
  return {values.mean(), values.total == 0 ? 0 : values.sample_variance() / (count * values.mean() * values.mean()),
          count - 1};
}

void GroupedValues::close_group() {
  in_last_group_ = 0;
  if (++full_groups_ < kMostGroups) return;
  for (size_t i = 0; i < kMostGroups / 2; ++i) groups_[i] = groups_[2 * i] + groups_[2 * i + 1];
  std::fill(groups_.begin() + kMostGroups / 2, groups_.end(), Group());
  full_groups_ /= 2;
  group_size_ *= 2;
}

Estimate GroupedValues::arithmetic_mean() const {
  return estimate(
      [](const Group& group, uint64_t size) { return static_cast<double>(group.sum) / static_cast<double>(size); });
}

Estimate GroupedValues::geometric_mean() const {
  return estimate([](const Group& group, uint64_t size) {
    return std::max(0.0, std::bit_cast<float>(static_cast<uint32_t>(group.sum_of_logarithms / size)) - 1.0);
  });
}

// Yuen's trimmed mean, whose spread is that of the values with the trimmed ones moved to the nearest that stay.
Estimate GroupedValues::estimate(double (*mean_of)(const Group&, uint64_t size)) const {
  if (full_groups_ == 0) return {};
  std::vector<double> means;
  for (size_t i = 0; i + 1 < full_groups_; ++i) means.push_back(mean_of(groups_[i], group_size_));
  means.push_back(mean_of(groups_[full_groups_ - 1] + groups_[full_groups_], group_size_ + in_last_group_));
  std::ranges::sort(means);
  for (double& mean : means) mean = std::log1p(mean);
  const int trimmed = means.size() > 5 ? static_cast<int>(means.size() / 5) : 0;
  const auto kept = static_cast<double>(means.size()) - 2 * trimmed;
  const double mean = std::accumulate(means.begin() + trimmed, means.end() - trimmed, 0.0) / kept;
  std::fill_n(means.begin(), trimmed, means[trimmed]);
  std::fill_n(means.rbegin(), trimmed, means.rbegin()[trimmed]);
  const double centre = std::accumulate(means.begin(), means.end(), 0.0) / static_cast<double>(means.size());
  double squares = 0;
  for (const double value : means) squares += (value - centre) * (value - centre);
  return {std::expm1(mean), kept < 2 ? 0 : squares / (kept * (kept - 1)), kept - 1};
}

// Welch's t, turned into standard deviations by Wallace's approximation.
bool means_differ(const Estimate& before, const Estimate& after) {
  if (before.degrees_of_freedom < 1 || after.degrees_of_freedom < 1) return false;
  const double variance = before.variance + after.variance;
  if (variance == 0) return before.mean != after.mean;
  const double freedom = variance * variance /
                         (before.variance * before.variance / before.degrees_of_freedom +
                          after.variance * after.variance / after.degrees_of_freedom);
  const double distance = std::log1p(after.mean) - std::log1p(before.mean);
  const double t_squared = distance * distance / variance;
  return (freedom - 0.5) * std::log1p(t_squared / freedom) >= kStandardDeviations * kStandardDeviations;
}

// The G-test of two Poisson counts.
bool counts_differ(uint64_t before, uint64_t after, double scale) {
  const auto both = static_cast<double>(before + after);
  const auto term = [&](uint64_t count, double share) {
    return count == 0 ? 0 : static_cast<double>(count) * std::log(static_cast<double>(count) / (both * share));
  };
  return 2 * (term(before, scale / (1 + scale)) + term(after, 1 / (1 + scale))) >=
         kStandardDeviations * kStandardDeviations;
}

bool is_large_enough(double before, double after, double whole) {
  constexpr double kLeastRatio = 1.25;
  constexpr double kLeastShare = 0.01;
  const auto [less, more] = std::minmax(before, after);
  return more > less && more >= kLeastRatio * less && more - less >= kLeastShare * whole;
}

}  // namespace zond
