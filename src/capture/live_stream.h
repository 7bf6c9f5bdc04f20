#pragma once

#include "capture/backlog_limit.h"
#include "capture/capture.h"
#include "capture/excess_eraser.h"
#include "capture/page_merger.h"
#include "capture/parameter_finder.h"
#include "capture/perf/activity_scope.h"
#include "capture/perf/perf_stream.h"
#include "capture/postponed_messages.h"
#include "capture/task_tracker.h"

namespace zond {

// A capture from its start to its stop: it turns the agent's messages into events in time order.
class LiveStream {
 public:
  // `is_first` unless a flight recorder is being armed again.
  LiveStream(Capture& capture, Agent& agent, bool is_first, EventSink& sink);

  CaptureOutcome run(uint64_t duration_ns);

  // In place of run(): stops a ring that another agent had started, and delivers what it holds.
  CaptureOutcome take_what_is_left();

 private:
  // A ring's oldest events are meant to be overwritten. That is no loss, but it bounds the time that is covered.
  class RingStart : public EventSink {
   public:
    RingStart(TaskTracker& tracker, EventSink& last, EventSink& next) : tracker_(tracker), last_(last), next_(next) {}
    void on_event(const Event& event) override;
    void on_loss(const Loss& loss) override;

    uint64_t covered_from_ns = 0;

   private:
    TaskTracker& tracker_;
    EventSink& last_;
    EventSink& next_;
  };

  EventSink& chain_stages();
  void await_modules();
  void follow_activity();
  void learn_running_tasks();
  std::optional<wire::Frame> next_message();
  void postpone(wire::Frame frame);
  void take_pages(const wire::Pages& pages);
  void end_round(const wire::Round& round);
  void deliver_until(uint64_t ts_ns);
  void stop_when_signalled(uint64_t now_ns);
  void stop_with_family();
  void limit_backlog();
  void tell_of_family(wire::Stopped::Reason reason);
  CaptureOutcome finish(const wire::Stopped& stopped);
  bool is_ring() const { return question_.needs().ring != nullptr; }
  bool has_other_clock() const { return side_ && side_->start_ns(); }
  bool is_sampled(uint32_t source) const { return source >= start_.sources.size(); }

  Capture& capture_;
  Agent& agent_;
  const Tell& tell_;
  const Question& question_;
  EventSink& sink_;
  TaskTracker tracker_;
  PageMerger merger_;
  wire::Start start_;
  std::optional<ExcessEraser> eraser_;
  std::optional<ParameterFinder> parameters_;
  std::optional<UserStacks> user_stacks_;
  std::optional<PerfStream> perf_;
  std::optional<ActivityScope> activity_scope_;
  std::optional<CgroupFilter> cgroup_filter_;
  std::unique_ptr<SideChannel> side_;
  std::optional<RingStart> ring_start_;
  std::optional<OwnActivityFilter> own_filter_;
  std::vector<std::string> awaited_modules_;
  PostponedMessages postponed_{0, 0};
  BacklogLimit backlog_limit_;
  bool has_dropped_backlog_ = false;
  uint64_t own_deadline_ns_ = UINT64_MAX;  // by this machine's clock
  uint64_t next_read_ahead_ns_ = 0;

  uint64_t start_ns_ = 0;
  uint64_t previous_round_ns_ = 0;
  uint64_t delivered_ns_ = 0;
  // How far the trace's clock is ahead of the agent's, if it is someone else's.
  int64_t least_clock_offset_ns_ = 0;
  int64_t most_clock_offset_ns_ = 0;
  uint64_t stopped_ns_ = UINT64_MAX;
  uint64_t stop_at_ns_ = UINT64_MAX;
};

}  // namespace zond
