#pragma once

#include <deque>

#include "wire/frames.h"

namespace zond {

// On a machine whose CPUs are all busy, unwinding and naming would slow the very work that is being measured. So the
// agent's messages wait here until a CPU is idle, there is no more room, or the capture stops.
class PostponedMessages {
 public:
  PostponedMessages(size_t cpus, uint64_t most_bytes) : cpus_(cpus), most_bytes_(most_bytes) {}

  bool wants_more();
  // Returns its copy.
  wire::Frame keep(const wire::Frame& frame);
  void stop_keeping() { most_bytes_ = 0; }

  // The oldest, which lasts until the next call.
  std::optional<wire::Frame> take();

 private:
  size_t cpus_;
  uint64_t most_bytes_;
  std::deque<std::pair<uint8_t, std::string>> kept_;
  std::string taken_;
  uint64_t bytes_ = 0;
  uint64_t next_look_ns_ = 0;
  bool are_cpus_busy_ = false;
};

}  // namespace zond
