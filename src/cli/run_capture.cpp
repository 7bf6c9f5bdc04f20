#include "cli/run_capture.h"

#include <unistd.h>

#include "analysis/rate_watch.h"
#include "analysis/task_filter.h"
#include "base/interruption.h"
#include "base/strings.h"
#include "base/units.h"
#include "cli/closing_notes.h"
#include "cli/plan_printer.h"
#include "cli/run_recording.h"
#include "cli/saving.h"
#include "cli/several_targets.h"

namespace zond {
namespace {

// Says when the capture has started, and gets results out at each round, so that they appear as they happen.
class LiveSink : public EventSink {
 public:
  LiveSink(EventSink& next, Output& output, std::string announcement)
      : next_(next), output_(output), announcement_(std::move(announcement)) {}

  void on_event(const Event& event) override { next_.on_event(event); }
  void on_loss(const Loss& loss) override { next_.on_loss(loss); }
  void on_task_change(const TaskChange& change) override { next_.on_task_change(change); }
  void on_task_end(Tid tid) override { next_.on_task_end(tid); }
  void on_time(uint64_t ts_ns) override {
    if (!announcement_.empty()) tell_user(std::exchange(announcement_, ""));
    next_.on_time(ts_ns);
    output_.flush();
    output_.check_reader();
  }

 private:
  EventSink& next_;
  Output& output_;
  std::string announcement_;
};

std::string announcement_of(const CaptureSettings& settings, const Plan& plan) {
  if (!settings.command.arguments.empty()) return {};
  size_t probes = 0;
  for (const ProbeEvent& event : plan.events()) {
    if (event.begins_a_hit() && event.system != "ftrace") ++probes;
  }
  const size_t functions = plan.selection.functions.size();
  const std::string& tracer = settings.request.tracer;
  const std::string what = !tracer.empty() ? "with the " + tracer + " tracer"
                           : probes == 0   ? count_of(functions, "function")
                                           : count_of(functions + probes, "probe");
  return "capturing " +
         (plan.selection.awaited_functions.empty() ? what
                                                   : "the functions of " + join(settings.request.modules, ", ")) +
         (settings.request.paused ? ", paused," : "") +
         (settings.duration_ns == 0 ? " until Ctrl-C" : " for " + describe_duration(settings.duration_ns));
}

void tell_high_rate(uint64_t events_per_second, const std::string& hottest) {
  tell_user(std::to_string(events_per_second) +
                " events a second are enough to distort the system; the hottest probe is " + hottest,
            "narrower probes or tasks cost less, and so does `zond hist`; --max-rate N stops a capture past a rate");
}

}  // namespace

int run_capture(const CaptureOptions& options, const Invocation& invocation, const MakeView& make_view) {
  if (!options.input.path.empty() && options.target.is_remote()) {
    throw UsageError("-i reads a recording on this machine, so it cannot go with another target");
  }
  if (!options.input.path.empty()) return run_recording(options, invocation, make_view);
  const CaptureSettings settings = options.settings(invocation);
  if (options.target.are_several()) {
    return run_on_each_target(options.target, options.format.format(), [&](const TargetOptions& one, auto& /*report*/) {
      return run_capture(options.narrowed_to(one), invocation, make_view);
    });
  }
  Output output(STDOUT_FILENO, options.format.format());
  catch_interruptions();
  const auto transport = options.target.transport();
  Capture capture(*transport, settings);
  if (options.dry_run) {
    print_plan(output, capture.dry_run());
    output.flush();
    return 0;
  }

  std::optional<Saving> saving;
  if (!options.save.path.empty()) saving.emplace(options.save, settings.request, invocation, capture.info());
  capture.set_up();
  const Request& request = capture.request();
  const std::unique_ptr<View> view = make_view({output, capture.info(), request, &capture});
  EventSink& selected = saving ? saving->before(view->sink(), !view->prints_as_it_goes()) : view->sink();
  const Scope& scope = request.scope;
  TaskFilter task_filter(capture.info(), scope.processes, scope.threads, scope.names, selected);
  const bool filters_tasks =
      !request.sees_every_task && (!scope.processes.empty() || !scope.threads.empty() || !scope.names.empty());
  // A tracer's samples are its measurement, and there is nothing to narrow.
  const auto on_high_rate = [&](uint64_t rate, const std::string& hottest) {
    if (request.tracer.empty()) tell_high_rate(rate, hottest);
  };
  RateWatch rate_watch(capture.info(), on_high_rate, filters_tasks ? task_filter : selected);
  LiveSink sink(rate_watch, output, announcement_of(settings, capture.plan()));

  const auto finish_results = [&] {
    view->sink().on_end();
    output.flush();
  };
  CaptureOutcome outcome;
  int status = 0;
  try {
    outcome = capture.run(sink, settings.duration_ns);
    view->before_tear_down();
    status = capture.tear_down();
  } catch (const AgentLost&) {
    finish_results();
    if (saving) saving->finish({});
    throw;
  } catch (const SystemError&) {  // The disk is full.
    finish_results();
    throw;
  }
  finish_results();
  if (saving) saving->finish(outcome.totals);
  if (output.has_lost_reader() || view->is_rehearsal()) return 0;

  if (outcome.reason == wire::Stopped::Reason::tasks_ended) tell_user("the capture ended because its tasks did");
  if (outcome.reason == wire::Stopped::Reason::rate) {
    tell_user("the capture was stopped: events came at more than " + std::to_string(request.max_rate) +
              " a second, and the hottest probe was " + rate_watch.hottest());
  }
  name_probes_without_hits(request, capture.info(), view->what_was_hit());
  write_summary(output, view->event_count(), outcome.totals);
  return status;
}

}  // namespace zond
