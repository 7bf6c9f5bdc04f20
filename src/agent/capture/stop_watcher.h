#pragma once

#include <optional>
#include <vector>

#include "wire/messages.h"

namespace zond::agent {

// Watches a capture's alarms and its rate of events.
class StopWatcher {
 public:
  // Make it just after recording is switched on, or where it would have been.
  StopWatcher(wire::StopConditions conditions, bool is_recording);

  // It looks now and then, and always when it is the last chance.
  std::optional<wire::Stopped::Reason> reason_to_stop(bool is_last_chance);

 private:
  uint64_t count_events() const;
  bool is_too_fast(uint64_t now_ns);

  wire::StopConditions conditions_;
  std::vector<bool> is_armed_;
  uint64_t next_look_ns_ = 0;
  uint64_t stop_at_ns_ = UINT64_MAX;
  uint64_t counted_at_ns_;
  uint64_t counted_ = 0;
};

}  // namespace zond::agent
