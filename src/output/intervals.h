#pragma once

#include <algorithm>
#include <optional>

#include "output/output.h"

namespace zond {

// The clock and the titles of --interval. Each interval has its own results; people get the whole run's at the end too.
class Intervals {
 public:
  // A length of 0 means none.
  Intervals(Output& output, uint64_t length_ns) : output_(output), length_ns_(length_ns) {}

  bool are_on() const { return length_ns_ != 0; }
  bool redraws() const { return output_.format() == Format::text && output_.is_terminal(); }

  // Moves the clock on, and says whether the present interval is over.
  bool end_by(uint64_t ts_ns) {
    if (!start_ns_) start_ns_ = interval_start_ns_ = ts_ns;
    now_ns_ = std::max(now_ns_, ts_ns);
    return are_on() && now_ns_ - interval_start_ns_ >= length_ns_;
  }

  // These put the title of an interval that is over, or that the end has cut short, and return its end.
  uint64_t begin_showing();
  uint64_t begin_showing_last();

  // False if the whole run's results are not to be shown.
  bool begin_showing_all();

 private:
  uint64_t put_range(uint64_t from_ns, uint64_t until_ns);
  void put_title(const std::string& title);

  Output& output_;
  uint64_t length_ns_;
  std::optional<uint64_t> start_ns_;
  uint64_t interval_start_ns_ = 0;
  uint64_t now_ns_ = 0;
  bool has_shown_ = false;
};

}  // namespace zond
