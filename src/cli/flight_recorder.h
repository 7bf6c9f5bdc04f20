#pragma once

#include <string>
#include <vector>

#include "cli/capture_options.h"

namespace zond {

// `record --ring`: events stay in the kernel's ring, and only the last of them are saved, when something happens.
class FlightRecorder {
 public:
  void declare(Options& options);

  // Throws UsageError if its other options were given without --ring or --until.
  bool is_wanted() const;

  // Returns the exit status.
  int run(CaptureOptions options, const Invocation& invocation) const;

 private:
  uint64_t ring_bytes_ = 0;
  std::vector<std::string> until_;
  uint64_t after_ns_ = 0;
  uint32_t recordings_ = 0;
};

}  // namespace zond
