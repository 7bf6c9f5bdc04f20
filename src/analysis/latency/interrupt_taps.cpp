#include "analysis/latency/interrupt_taps.h"

#include <fmt/core.h>

#include <algorithm>

#include "decode/worst_case.h"

namespace zond {

std::string handler_name(std::string_view kind, uint64_t number, std::string_view text) {
  static constexpr const char* kSoftirqs[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                              "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
  if (kind == worst_case::kHandlerKinds[worst_case::kHardirq]) return fmt::format("{} (irq {})", text, number);
  if (kind != worst_case::kHandlerKinds[worst_case::kSoftirq]) return std::string(kind);
  return number < std::size(kSoftirqs) ? kSoftirqs[number] : "softirq " + std::to_string(number);
}

// The kinds after these two are x86's own interrupts, which have no handler that irq_handler_entry would show.
InterruptTaps::InterruptTaps(const TraceInfo& info) {
  for (const std::string_view kind : worst_case::kHandlerKinds) {
    const std::string entry = std::string(kind) + "_entry";
    kinds_.push_back({kind,
                      kind == worst_case::kHandlerKinds[worst_case::kHardirq]   ? EventTap(info, entry, {"irq", "name"})
                      : kind == worst_case::kHandlerKinds[worst_case::kSoftirq] ? EventTap(info, entry, {"vec"})
                                                                                : EventTap(info, entry),
                      {info, std::string(kind) + "_exit"}});
  }
}

std::optional<InterruptTaps::Entry> InterruptTaps::entry_of(const Event& event) const {
  for (size_t i = 0; i < kinds_.size(); ++i) {
    const auto& [kind, entry, exit] = kinds_[i];
    if (!entry.matches(event)) continue;
    const uint64_t number = i == worst_case::kHardirq || i == worst_case::kSoftirq ? entry.number(event, 0) : 0;
    return Entry{handler_name(kind, number, i == worst_case::kHardirq ? entry.text(event, 1) : ""), &exit,
                 i == worst_case::kSoftirq};
  }
  return std::nullopt;
}

bool InterruptTaps::is_exit(const Event& event) const {
  return std::ranges::any_of(kinds_, [&](const Kind& kind) { return kind.exit.matches(event); });
}

}  // namespace zond
