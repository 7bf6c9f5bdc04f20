#pragma once

#include <atomic>

#include "run/recorded_source.h"

namespace zond {

// How far the reading of a recording has come, and a way to give it up.
struct IndexProgress {
  std::atomic<uint64_t> events = 0;
  std::atomic<bool> is_cancelled = false;
};

// One reading of a recording, for one question. It picks the events as the driver does.
class Pass {
 public:
  // What it has met, whatever the question.
  struct Seen {
    uint64_t events = 0;
    uint64_t gaps = 0;
    bool has_calls = false;
    TraceTotals totals;
  };

  // These throw Error if the recording cannot answer.
  Pass(const RunSettings& settings, IndexProgress& progress) : source_(settings), progress_(progress) {}
  Pass(std::unique_ptr<Recording> recording, const RunSettings& settings, IndexProgress& progress)
      : source_(std::move(recording), settings), progress_(progress) {}

  const Question& question() const { return source_.question(); }
  TraceInfo& info() const { return source_.recording().info(); }
  const std::string& damage() const { return source_.damage(); }
  const Seen& seen() const { return seen_; }

  // Call it once. It ends with the sink's on_end(). Throws Error if it was given up.
  void run(EventSink& sink);

 private:
  RecordedSource source_;
  IndexProgress& progress_;
  Seen seen_;
};

}  // namespace zond
