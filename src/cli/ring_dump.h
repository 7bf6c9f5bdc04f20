#pragma once

#include "cli/saving.h"
#include "target/capture.h"

namespace zond {

// Saves a flight recorder's ring. It touches the disk only once the ring's events come. Reading the ring empties it,
// so what the disk does not take is held in memory.
class RingDump : public EventSink {
 public:
  RingDump(const SaveOptions& options, const Capture& capture, const Invocation& invocation, std::string announcement);

  void on_time(uint64_t /*ts_ns*/) override;
  void on_event(const Event& event) override { file().on_event(event); }
  void on_loss(const Loss& loss) override { file().on_loss(loss); }
  void on_task_change(const TaskChange& change) override;

  uint64_t event_count() const { return counter_.events; }

  // Where the file cannot be written it puts a copy elsewhere, and takes SIGUSR1 for another try if `may_wait`, or if
  // there is no copy. Throws Error, which says where the ring is or that it is gone.
  void finish(const TraceTotals& totals, bool may_wait);

 private:
  struct Counter : EventSink {
    void on_event(const Event& /*event*/) override { ++events; }
    uint64_t events = 0;
  };

  EventSink& file() { return file_ != nullptr ? *file_ : *(file_ = &saving_.before(counter_, false)); }
  std::string save_copy();

  std::string path_;
  Saving saving_;
  std::string announcement_;
  Counter counter_;
  EventSink* file_ = nullptr;
};

}  // namespace zond
