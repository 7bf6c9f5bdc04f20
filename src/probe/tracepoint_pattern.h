#pragma once

#include <optional>
#include <string_view>

#include "base/glob.h"

namespace zond {

// Which tracepoints a probe means: `sched:sched_switch`, `workqueue:*` or `tracepoint:sched:*`.
struct TracepointPattern {
  Glob system;
  Glob name;
  bool is_certain = false;  // it cannot mean a module or a binary instead

  // Nothing if WHERE does not have this form.
  static std::optional<TracepointPattern> of(std::string_view where);

  bool matches(std::string_view event_system, std::string_view event_name) const {
    return system.matches(event_system) && name.matches(event_name);
  }
};

}  // namespace zond
