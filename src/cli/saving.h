#pragma once

#include "cli/recording_options.h"
#include "plan/request.h"
#include "recording/recorder.h"

namespace zond {

// Saves the events on their way to a view, and keeps the user informed.
class Saving final : public EventSink {
 public:
  // Throws if the file cannot be written. `info` may still be empty.
  Saving(const SaveOptions& options, const Request& request, const Invocation& invocation, const TraceInfo& info);
  ~Saving() override { erase_progress(); }

  // Call it when `info` is complete. Progress is for a terminal on which nothing else is being printed.
  EventSink& before(EventSink& next, bool shows_progress);

  void finish(const TraceTotals& totals);
  const Recorder& recorder() const { return recorder_; }

 private:
  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override;
  void on_task_change(const TaskChange& change) override;
  void on_task_end(Tid tid) override;
  void on_time(uint64_t ts_ns) override;
  void on_end() override { next_->on_end(); }
  void erase_progress();

  std::string path_;
  Recorder recorder_;
  EventSink* next_ = nullptr;
  bool shows_progress_ = false;
  uint64_t shown_at_ns_ = 0;
  uint64_t lost_ = 0;
};

}  // namespace zond
