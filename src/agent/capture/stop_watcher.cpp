#include "agent/capture/stop_watcher.h"

#include "base/file.h"
#include "base/strings.h"

namespace zond::agent {
namespace {

constexpr uint64_t kLookInterval = 20 * kMillisecond;

// Long enough that a short burst is not taken for a rate.
constexpr uint64_t kRateWindow = 200 * kMillisecond;

}  // namespace

StopWatcher::StopWatcher(wire::StopConditions conditions, bool is_recording)
    : conditions_(std::move(conditions)),
      is_armed_(conditions_.alarms.size(), is_recording),
      counted_at_ns_(monotonic_ns()) {
  if (conditions_.most_events_per_second != 0) counted_ = count_events();
}

uint64_t StopWatcher::count_events() const {
  uint64_t events = 0;
  std::string statistics;
  for (const std::string& path : conditions_.statistics) {
    try_read_file(path, statistics);
    for (const char* key : {"entries:", "overrun:", "read events:"})
      events += parse_number(value_after(statistics, key)).value_or(0);
  }
  return events;
}

// A flood is over a whole window's allowance long before the window ends, and is stopped then.
bool StopWatcher::is_too_fast(uint64_t now_ns) {
  const uint64_t events = count_events();
  const uint64_t elapsed_ns = now_ns - counted_at_ns_;
  const double seconds = static_cast<double>(std::max(elapsed_ns, kRateWindow)) / kSecond;
  const double allowed = std::max(1.0, seconds * static_cast<double>(conditions_.most_events_per_second));
  if (events > counted_ && static_cast<double>(events - counted_) > allowed) return true;
  if (elapsed_ns >= kRateWindow) {
    counted_ = events;
    counted_at_ns_ = now_ns;
  }
  return false;
}

std::optional<wire::Stopped::Reason> StopWatcher::reason_to_stop(bool is_last_chance) {
  const uint64_t now_ns = monotonic_ns();
  if (now_ns >= next_look_ns_ || is_last_chance) {
    next_look_ns_ = now_ns + kLookInterval;
    if (conditions_.most_events_per_second != 0 && is_too_fast(now_ns)) return wire::Stopped::Reason::rate;
    std::string content;
    for (size_t i = 0; i < conditions_.alarms.size(); ++i) {
      const wire::Alarm& alarm = conditions_.alarms[i];
      if (try_read_file(alarm.path, content) != 0) continue;
      if (!contains(content, alarm.text)) {
        is_armed_[i] = true;
      } else if (is_armed_[i]) {
        stop_at_ns_ = std::min(stop_at_ns_, now_ns + (alarm.is_delayed ? conditions_.delay_ns : 0));
      }
    }
  }
  return now_ns >= stop_at_ns_ ? std::optional(wire::Stopped::Reason::alarm) : std::nullopt;
}

}  // namespace zond::agent
