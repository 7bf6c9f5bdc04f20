#include "recording/dat/time_shift.h"

#include <algorithm>

#include "base/units.h"
#include "recording/dat/dat_format.h"

namespace zond {
namespace {

// The product may need 128 bits.
uint64_t multiply_and_shift(uint64_t a, uint64_t b, uint64_t shift) {
  constexpr uint64_t kLow = UINT32_MAX;
  const uint64_t middle = (a >> 32) * (b & kLow) + ((a & kLow) * (b & kLow) >> 32);
  const uint64_t high = (a >> 32) * (b >> 32) + (middle >> 32) + (((a & kLow) * (b >> 32) + (middle & kLow)) >> 32);
  return shift == 0 ? a * b : high << (64 - shift) | a * b >> shift;
}

}  // namespace

TimeShift::TimeShift(dat::Reader& option) {
  option.skip(8);  // the id of the host's trace
  interpolates_ = (option.number<uint32_t>() & 1) != 0;
  const auto cpu_count = option.number<uint32_t>();
  if (cpu_count > kMaxCpus) throw dat::Damage("the time shift is corrupt", option.offset());
  samples_by_cpu_.resize(cpu_count);
  for (std::vector<Sample>& samples : samples_by_cpu_) {
    for (auto count = option.number<uint32_t>(); count > 0; --count) samples.push_back({option.number<uint64_t>()});
    for (Sample& sample : samples) sample.offset = static_cast<int64_t>(option.number<uint64_t>());
    for (Sample& sample : samples) sample.scaling = option.number<uint64_t>();
  }
  const bool has_fractions = option.left() > 0;
  for (std::vector<Sample>& samples : samples_by_cpu_) {
    for (Sample& sample : samples) sample.fraction_bits = has_fractions ? option.number<uint64_t>() % 64 : 0;
    std::stable_sort(samples.begin(), samples.end(), [](auto& a, auto& b) { return a.time < b.time; });
    samples.erase(std::unique(samples.begin(), samples.end(), [](auto& a, auto& b) { return a.time == b.time; }),
                  samples.end());
  }
}

// The times are those that trace-cmd shows: each comes from the two samples around it, or else the two nearest.
uint64_t TimeShift::apply(uint64_t ticks, uint32_t cpu) const {
  if (cpu >= samples_by_cpu_.size() || samples_by_cpu_[cpu].empty()) return ticks;
  const std::vector<Sample>& samples = samples_by_cpu_[cpu];
  if (samples.size() == 1) return ticks + samples[0].offset;
  const auto after = std::partition_point(samples.begin() + 1, samples.end() - 1,
                                          [&](const Sample& sample) { return sample.time <= ticks; });
  const Sample& before = after[-1];
  const uint64_t shifted = multiply_and_shift(ticks, before.scaling, before.fraction_bits) + before.offset;
  if (!interpolates_) return shifted;
  const auto difference = [](uint64_t a, uint64_t b) { return static_cast<long double>(static_cast<int64_t>(a - b)); };
  const long double drift =
      difference(ticks, before.time) * difference(after->offset, before.offset) / (after->time - before.time);
  return shifted + static_cast<int64_t>(std::clamp(drift + 0.5L, -1e18L, 1e18L));
}

}  // namespace zond
