#include "base/near_matches.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/strings.h"

namespace zond {
namespace {

constexpr size_t kLongestCompared = 127;

// The Levenshtein distance, or more than `limit` as soon as that is certain.
size_t edit_distance(std::string_view a, std::string_view b, size_t limit) {
  if (a.size() > b.size() + limit || b.size() > a.size() + limit || b.size() > kLongestCompared) return limit + 1;
  std::array<size_t, kLongestCompared + 1> row;
  std::iota(row.begin(), row.begin() + b.size() + 1, size_t{0});
  for (size_t i = 0; i < a.size(); ++i) {
    size_t diagonal = std::exchange(row[0], i + 1);
    size_t least = row[0];
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t cost = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (a[i] == b[j] ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], cost);
      least = std::min(least, cost);
    }
    if (least > limit) return limit + 1;
  }
  return row[b.size()];
}

}  // namespace

void NearMatches::consider(std::string_view candidate) {
  const size_t limit = std::clamp<size_t>(wanted_.size() / 3, 2, 3);
  size_t distance = edit_distance(wanted_, candidate, limit);
  if (distance > limit) {
    // `sys_read` is far from `__x64_sys_read` in edits, and yet means it.
    if (wanted_.size() < 4 || !contains(candidate, wanted_)) return;
    distance = limit + candidate.size() - wanted_.size();
  }
  found_.emplace_back(distance, candidate);
}

std::vector<std::string> NearMatches::best() const {
  auto sorted = found_;
  std::sort(sorted.begin(), sorted.end());
  std::vector<std::string> names;
  for (const auto& [distance, name] : sorted) {
    if (names.size() < 3 && !includes(names, name)) names.push_back(name);
  }
  return names;
}

std::string NearMatches::question(const std::string& advice) const {
  std::vector<std::string> names = best();
  if (names.empty()) return advice;
  const std::string last = names.back();
  names.pop_back();
  return "did you mean " + (names.empty() ? last : join(names, ", ") + " or " + last) +
         (advice.empty() ? "?" : "?  " + advice);
}

}  // namespace zond
