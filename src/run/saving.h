#pragma once

#include "recording/recorder.h"
#include "run/driver.h"

namespace zond {

// Saves the events on their way to a view, and keeps the user informed.
class Saving final : public EventFork {
 public:
  // Throws if the file cannot be written. `info` may still be empty.
  Saving(const RunSettings& settings, const std::string& path, const Question& question, const TraceInfo& info);
  ~Saving() override { erase_progress(); }

  // Call it when `info` is complete. Progress is for a terminal on which nothing else is being printed.
  EventSink& before(EventSink& next, bool shows_progress);

  void finish(const TraceTotals& totals);
  // Reading a ring empties it, so where the file cannot be written this puts a copy elsewhere. It takes SIGUSR1 for
  // another try if `may_wait`, or if there is no copy. Throws Error, which says where the ring is or that it is gone.
  void finish_ring(const TraceTotals& totals, bool may_wait);
  const Recorder& recorder() const { return recorder_; }

 private:
  void on_loss(const Loss& loss) override;
  void on_time(uint64_t ts_ns) override;
  void erase_progress();
  std::string save_copy();

  std::string path_;
  Recorder recorder_;
  bool shows_progress_ = false;
  uint64_t shown_at_ns_ = 0;
  uint64_t lost_ = 0;
};

}  // namespace zond
