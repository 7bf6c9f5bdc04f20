#pragma once

#include <cstdint>
#include <vector>

namespace zond {
namespace dat {
class Reader;
}

// Turns a guest's times into its host's, by the samples of trace.dat's TIME_SHIFT option.
class TimeShift {
 public:
  TimeShift() = default;
  explicit TimeShift(dat::Reader& option);  // Throws dat::Damage.

  bool empty() const { return samples_by_cpu_.empty(); }
  uint64_t apply(uint64_t ticks, uint32_t cpu) const;

 private:
  struct Sample {
    uint64_t time = 0;
    int64_t offset = 0;
    uint64_t scaling = 1;
    uint64_t fraction_bits = 0;  // of the scaling
  };

  bool interpolates_ = false;
  std::vector<std::vector<Sample>> samples_by_cpu_;
};

}  // namespace zond
