#pragma once

#include <cstdint>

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
  void members(auto& visit) { visit(count, total, squared_deviations); }
  void merge(const Moments& other);

  // The reverse of merge(), for a part that is in these.
  void remove(const Moments& part);
};

}  // namespace zond
