#pragma once

#include <functional>
#include <optional>

#include "model/moments.h"
#include "model/probe_event.h"

namespace zond {

// Durations are kept in buckets: each power of two is cut into 64, and values below 128 have one each.
constexpr uint32_t kDurationPrecisionBits = 6;

// Hits that the kernel has added up by itself: one row of one of its tables.
struct Total {
  // One of a histogram's keys. A task's name or process may come as its thread's id.
  struct Key {
    enum class Form : uint8_t { value, text, function, number, thread, task_id, stack, unknown };
    Form form = Form::number;
    uint64_t number = 0;
    std::string text;
    const ProbeEvent* event = nullptr;  // the one that has the field of a Form::value or a Form::text
    std::vector<uint64_t> frames;
  };

  std::string name;  // of the probe, to show
  std::string typed;
  uint64_t hits = 0;
  uint32_t cpu = 0;
  std::optional<Moments> durations;
  std::optional<uint64_t> self_ns;
  std::optional<std::pair<uint64_t, uint64_t>> range;  // their least and greatest, if they are all in one bucket

  std::vector<Key> keys;
  bool has_value = true;
  uint64_t bucket = 0;  // as HistogramTable::add_bucket() takes it
  uint64_t sum = 0;
  const ProbeEvent* value_event = nullptr;  // the one that has the field of --of; null for a duration
  std::vector<uint64_t> sums;               // those of --sum
  bool lacks_a_summand = false;             // in each of its hits, which then added nothing to that sum
};

class TotalsReader {
 public:
  virtual ~TotalsReader() = default;

  // Gives what has been added since the reading before, and returns for how many more hits there was no room.
  virtual uint64_t read(const std::function<void(const Total&)>& take) = 0;

  // Whether to read now, to make room in the kernel.
  virtual bool is_due(uint64_t /*ts_ns*/) { return false; }
  // Whether the same hits come as events too, for their durations.
  virtual bool leaves_times_to_events() const { return false; }
};

}  // namespace zond
