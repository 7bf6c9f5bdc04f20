#include "decode/function_profile.h"

#include <set>

#include "base/strings.h"
#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kLongestProfiledName = 30;

std::string complete_name(const std::string& name, const std::vector<std::string_view>& full_names) {
  if (name.size() != kLongestProfiledName) return name;
  std::set<std::string_view> fitting;
  for (const std::string_view full : full_names) {
    if (full.starts_with(name)) fitting.insert(full);
  }
  return fitting.empty() ? name : fitting.size() == 1 ? std::string(*fitting.begin()) : name + "*";
}

}  // namespace

// "  vfs_read    12    345.678 us     28.806 us     1234.567 us": hits, total, average, and the variance in us².
bool FunctionProfile::add_line(uint32_t cpu, std::string_view line) {
  const std::vector<std::string_view> words = split_words(line);
  const auto hits = words.size() == 2 || words.size() == 6 || words.size() == 8 ? parse_number(words[1]) : std::nullopt;
  if (!hits) return false;
  Moments moments{.count = *hits};
  if (words.size() > 2) {
    const auto total = parse_duration(words[2], kMicrosecond);
    const auto thousandths = words.size() == 8 ? parse_duration(words[6], 1000) : 0;
    if (!total || !thousandths || words[3] != "us") return false;
    moments.total = *total;
    moments.squared_deviations =
        static_cast<double>(*thousandths) * 1000 * static_cast<double>(std::max<uint64_t>(*hits, 1) - 1);
    has_times_ = true;
  }
  by_name_and_cpu_[{std::string(words[0]), cpu}].merge(moments);
  return true;
}

void FunctionProfile::subtract(const FunctionProfile& earlier) {
  for (const auto& [key, moments] : earlier.by_name_and_cpu_) by_name_and_cpu_[key].remove(moments);
}

std::vector<Total> FunctionProfile::totals(const std::vector<std::string_view>& full_names) const {
  std::vector<Total> totals;
  for (const auto& [key, moments] : by_name_and_cpu_) {
    if (moments.count == 0) continue;
    totals.push_back({.name = complete_name(key.first, full_names),
                      .hits = moments.count,
                      .cpu = key.second,
                      .durations = has_times_ ? std::optional(moments) : std::nullopt});
  }
  return totals;
}

}  // namespace zond
