#include "output/intervals.h"

#include <utility>

#include "base/units.h"

namespace zond {

// Intervals in which nothing could have been counted are skipped.
uint64_t Intervals::begin_showing() {
  const uint64_t from_ns = interval_start_ns_;
  interval_start_ns_ += (now_ns_ - from_ns) / length_ns_ * length_ns_;
  return put_range(from_ns, from_ns + length_ns_);
}

uint64_t Intervals::begin_showing_last() { return put_range(interval_start_ns_, now_ns_); }

bool Intervals::begin_showing_all() {
  if (!are_on()) return true;
  put_title("In all, over " + describe_duration(now_ns_ - start_ns_.value_or(now_ns_)));
  return output_.format() == Format::text;
}

uint64_t Intervals::put_range(uint64_t from_ns, uint64_t until_ns) {
  const uint64_t start_ns = start_ns_.value_or(from_ns);
  put_title("From " + describe_duration(from_ns - start_ns) + " to " + describe_duration(until_ns - start_ns));
  return until_ns;
}

void Intervals::put_title(const std::string& title) {
  if (output_.format() != Format::text) return;
  output_.text().put(redraws() ? "\033[H\033[J" : std::exchange(has_shown_, true) ? "\n" : "");
  output_.put_heading(title);
}

}  // namespace zond
