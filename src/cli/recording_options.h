#pragma once

#include <optional>
#include <string>

#include "cli/verb.h"
#include "recording/recording.h"

namespace zond {

// Which recording to read, and which part of it.
class InputOptions {
 public:
  std::string path;

  void declare_range(Options& options);
  bool has_range() const { return from_ || to_; }

  // `duration_ns` ends it that long after its start, unless it is 0. Throws UsageError.
  TimeRange range(const Recording& recording, uint64_t duration_ns) const;

 private:
  struct Time {
    uint64_t ns = 0;
    bool is_relative = false;  // to the first event
    bool is_rounded = false;   // as a line shows it
    std::optional<uint64_t> ticks;
  };

  static Time time_value(std::string_view text);

  std::optional<Time> from_;
  std::optional<Time> to_;
};

// Where to save a recording, and how.
struct SaveOptions {
  std::string path;
  int version = 7;

  void declare(Options& options, const std::string& names, const std::string& help);
};

}  // namespace zond
