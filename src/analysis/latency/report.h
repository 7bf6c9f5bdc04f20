#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/hist/histogram.h"
#include "decode/event.h"

namespace zond {

// What was not measured is empty.
struct Spread {
  std::optional<uint64_t> p50_ns;
  std::optional<uint64_t> p99_ns;
  std::optional<uint64_t> max_ns;
};

// A line of `latency`'s table. The members after `latency` belong to some kinds only.
struct LatencyRow {
  std::string name;
  std::optional<uint64_t> hits;
  Spread latency;  // of a work item, its wait
  Spread run;      // of a work item
  std::optional<Tid> tid;
  std::optional<uint32_t> cpu;
  std::string context;  // "hardirq" or "softirq"; for timerlat, "irq" or "thread"; of a lock, its type
  uint64_t errors = 0;
  std::string commonest;  // the error, or who queued the work
  std::optional<uint64_t> stack_bytes;
  std::optional<uint64_t> total_ns;
  std::string caller;                   // that wanted a lock
  std::vector<std::string> user_stack;  // of a futex wait, innermost first
  bool is_idle = false;                 // a wait for work, which comes after the delays
  std::vector<Bucket> histogram;        // of `latency`, where each case was measured
};

struct StoryStep {
  std::string what;  // one word, for programs: "woken", "ran", "queued"
  uint64_t offset_ns = 0;
  std::optional<uint64_t> duration_ns;
  std::optional<Tid> tid;
  std::string name;                                  // of the task, or of the interrupt
  std::string text;                                  // all of it, for people
  std::vector<std::pair<uint64_t, uint64_t>> parts;  // their offsets and durations, if it is a sum
};

// The worst case, from its beginning to its end.
struct LatencyStory {
  std::string name;
  std::optional<uint64_t> ts_ns;
  std::optional<uint64_t> latency_ns;
  std::optional<uint32_t> cpu;
  std::vector<StoryStep> steps;
  std::vector<std::string> trace;  // a tracer's own lines
};

struct LatencyReport {
  std::vector<LatencyRow> rows;  // the worst first
  std::optional<LatencyStory> worst;
  uint64_t untimed = 0;           // began while too many others were in progress
  std::vector<Bucket> histogram;  // of all rows together
  bool is_in_ticks = false;       // in place of nanoseconds, since the trace's clock is no time
};

}  // namespace zond
