#pragma once

#include <poll.h>

#include <string>
#include <vector>

#include "agent/link/link.h"
#include "wire/stop_conditions.h"

namespace zond::agent {

// Sends the symbols of awaited modules as soon as they are loaded, because they go with the module.
class ModuleWatch {
 public:
  explicit ModuleWatch(const wire::StopConditions& conditions);

  // Readable when a module may have come.
  pollfd descriptor() const { return {.fd = awaited_.empty() ? -1 : kernel_events_.get(), .events = POLLIN}; }

  void send_new_symbols(Link& link);

 private:
  void park_before_modules();

  std::vector<std::string> awaited_;
  uint64_t symbols_offset_;
  Fd symbols_;
  Fd kernel_events_;
};

}  // namespace zond::agent
