#include "capture/postponed_messages.h"

#include "base/file.h"
#include "base/strings.h"
#include "base/units.h"

namespace zond {
namespace {

constexpr uint64_t kLookInterval = 10 * kMillisecond;
constexpr size_t kBytesOfAnEntry = 64;

// "0.10 0.20 0.30 2/150 4711", where this thread is one of the 2.
size_t runnable_tasks() {
  std::string text;
  try_read_file("/proc/loadavg", text);
  std::vector<std::string_view> words = split_words(text);
  return words.size() > 3 ? parse_number(take_until(words[3], '/')).value_or(0) : 0;
}

}  // namespace

bool PostponedMessages::wants_more() {
  if (bytes_ >= most_bytes_) return false;
  if (const uint64_t now_ns = monotonic_ns(); now_ns >= next_look_ns_) {
    are_cpus_busy_ = runnable_tasks() > cpus_;
    next_look_ns_ = now_ns + kLookInterval;
  }
  return are_cpus_busy_;
}

wire::Frame PostponedMessages::keep(const wire::Frame& frame) {
  bytes_ += frame.payload.size() + kBytesOfAnEntry;
  return {frame.type, kept_.emplace_back(frame.type, frame.payload).second};
}

std::optional<wire::Frame> PostponedMessages::take() {
  if (kept_.empty()) return std::nullopt;
  const uint8_t type = kept_.front().first;
  taken_ = std::move(kept_.front().second);
  kept_.pop_front();
  bytes_ -= taken_.size() + kBytesOfAnEntry;
  return wire::Frame{type, taken_};
}

}  // namespace zond
