#pragma once

#include "analysis/latency/event_tap.h"

namespace zond {

// "eth0 (irq 24)", "NET_RX" or "local_timer", for one of worst_case::kHandlerKinds.
std::string handler_name(std::string_view kind, uint64_t number, std::string_view text);

// Where the handlers of interrupts and softirqs begin and end.
class InterruptTaps {
 public:
  struct Entry {
    std::string name;
    const EventTap* exit = nullptr;
    bool is_soft = false;
  };

  explicit InterruptTaps(const TraceInfo& info);

  std::optional<Entry> entry_of(const Event& event) const;
  bool is_exit(const Event& event) const;

 private:
  struct Kind {
    std::string_view name;
    EventTap entry;
    EventTap exit;
  };

  std::vector<Kind> kinds_;  // as worst_case::kHandlerKinds
};

}  // namespace zond
