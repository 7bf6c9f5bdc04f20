#pragma once

#include <optional>
#include <vector>

#include "target/capture.h"
#include "target/page_merger.h"
#include "target/printk_reader.h"
#include "target/task_tracker.h"
#include "target/user_stacks.h"

namespace zond {

// What a Capture has set up.
struct Prepared {
  Agent& agent;
  const CaptureSettings& settings;
  const Session& session;
  const Plan& plan;
  const Kernel& kernel;
  TraceInfo& info;
  const std::vector<PageLayout>& layouts;  // of each of the plan's buffers
  Cgroup* cgroup;
  Tid command;  // as the agent knows it
};

// A capture from its start to its stop: it turns the agent's messages into events in time order.
class LiveStream {
 public:
  // `is_first` unless a flight recorder is being armed again.
  LiveStream(const Prepared& prepared, bool is_first, EventSink& sink);

  CaptureOutcome run(uint64_t duration_ns);

 private:
  // A ring's oldest events are meant to be overwritten. That is no loss, but it bounds the time that is covered.
  class RingStart : public EventSink {
   public:
    explicit RingStart(EventSink& next) : next_(next) {}
    void on_event(const Event& event) override { next_.on_event(event); }
    void on_loss(const Loss& loss) override;

    uint64_t covered_from_ns = 0;

   private:
    EventSink& next_;
  };

  EventSink& chain_stages();
  void add_sources(EventSink& first_stage);
  std::optional<wire::Frame> next_message();
  void take_pages(const wire::Pages& pages);
  void end_round(const wire::Round& round);
  void deliver_until(uint64_t ts_ns);
  void stop_when_signalled(uint64_t now_ns);
  void keep_texts();
  CaptureOutcome finish(const wire::Stopped& stopped);
  bool is_ring() const { return request_.ring.has_value(); }
  bool is_sampled(uint32_t source) const { return user_stacks_ && source >= start_.sources.size(); }

  Prepared prepared_;
  const Request& request_;
  EventSink& sink_;
  TaskTracker tracker_;
  PageMerger merger_;
  wire::Start start_;
  std::optional<UserStacks> user_stacks_;
  std::optional<CgroupFilter> cgroup_filter_;
  std::optional<PrintkText> printk_text_;
  std::optional<PrintkFormats> printk_formats_;
  std::optional<RingStart> ring_start_;
  std::optional<OwnActivityFilter> own_filter_;
  std::vector<std::string> awaited_modules_;

  uint64_t start_ns_ = 0;
  uint64_t previous_round_ns_ = 0;
  uint64_t delivered_ns_ = 0;
  // How far the trace's clock is ahead of the agent's, if it is someone else's.
  int64_t least_clock_offset_ns_ = 0;
  int64_t most_clock_offset_ns_ = 0;
  uint64_t stop_at_ns_ = UINT64_MAX;
};

}  // namespace zond
