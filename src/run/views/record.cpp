#include "base/interruption.h"
#include "base/paths.h"
#include "output/diagnostics.h"
#include "run/closing_notes.h"
#include "run/views/view.h"

namespace zond {
namespace {

using Reason = wire::Stopped::Reason;

// Prints nothing. It follows the hits only so that probes without any can be named.
class SilentView final : public HitView {
 public:
  explicit SilentView(const ViewContext& context) : HitView(context.info, context.question, false) {}

 private:
  void on_hit(const Hit& /*hit*/) override {}
};

std::string why_it_stopped(Reason reason) {
  switch (reason) {
    case Reason::alarm: return "the trigger fired, or the program stopped the recording";
    case Reason::duration: return "the time is up";
    case Reason::command_ended: return "the command ended";
    case Reason::tasks_ended: return "its tasks ended";
    case Reason::rate: return "events came faster than --max-rate";
    case Reason::writer: return "a probed file is about to be written";
    case Reason::asked:
    case Reason::signal: break;
  }
  return "a signal came";
}

// The flight recorder. It touches the disk only once the ring's events come.
class RingView final : public View, private EventSink {
 public:
  RingView(const Ring& ring, const ViewContext& context)
      : ring_(ring), context_(context), saving_(std::move(context.saving)) {}

  EventSink& sink() override { return *this; }
  uint64_t event_count() const override { return counter_.events; }

  bool on_stop(const Ending& ending) override {
    tell_user("stopped: " + why_it_stopped(ending.reason));
    // A run that has no end of its own has someone to end it, who can make room first.
    save(ending.totals, context_.question.limits.duration_ns == 0 && context_.question.command.empty());
    tell_coverage(context_.info);
    const bool was_triggered = ending.reason == Reason::alarm || (ending.reason == Reason::asked && !is_interrupted());
    if (!was_triggered || ending.is_time_up || number_ >= ring_.recordings) return false;
    const std::string path = tagged_path(context_.settings.save.path, std::to_string(++number_));
    saving_ = std::make_unique<Saving>(context_.settings, path, context_.question, context_.info);
    return true;
  }

  // Saves what a new agent still finds in the kernel, after what had come before the loss.
  void on_agent_lost(const Error& lost) override {
    if (!saving_) return;
    const bool had_begun = saving_->recorder().event_count() > 0;
    const std::optional<TraceTotals> rescued = context_.source.rescue();
    if (rescued || had_begun) save(rescued.value_or(TraceTotals()), false);
    if (rescued) tell_coverage(context_.info);
    const std::string fate = rescued && had_begun ? "the ring is saved, but for the events that the agent had just read"
                             : rescued            ? "another agent has stopped the ring, and it is saved"
                             : had_begun          ? "the start of the ring is saved, and its latest events are gone"
                                                  : "the ring is gone, and nothing of it was saved";
    throw Error(lost.what(), lost.hint() + (lost.hint().empty() ? "" : "\n") + fate);
  }

 private:
  struct Counter final : EventSink {
    void on_event(const Event& /*event*/) override { ++events; }
    uint64_t events = 0;
  };

  void on_event(const Event& event) override { file().on_event(event); }
  void on_loss(const Loss& loss) override { file().on_loss(loss); }
  // Before the first event there is no task that it could be about.
  void on_task_change(const TaskChange& change) override {
    if (file_ != nullptr) file_->on_task_change(change);
  }

  EventSink& file() { return file_ != nullptr ? *file_ : *(file_ = &saving_->before(counter_, false)); }

  void save(const TraceTotals& totals, bool may_wait) {
    file();
    saving_->finish_ring(totals, may_wait);
    saving_.reset();
    file_ = nullptr;
  }

  const Ring& ring_;
  const ViewContext& context_;
  std::unique_ptr<Saving> saving_;
  EventSink* file_ = nullptr;
  Counter counter_;
  uint32_t number_ = 1;
};

}  // namespace

std::unique_ptr<View> make_view(const RecordQuestion& asked, const ViewContext& context) {
  if (asked.ring) return std::make_unique<RingView>(*asked.ring, context);
  return std::make_unique<SilentView>(context);
}

}  // namespace zond
