#include "cli/flight_recorder.h"

#include <unistd.h>

#include "analysis/task_filter.h"
#include "base/interruption.h"
#include "cli/closing_notes.h"
#include "cli/plan_printer.h"
#include "cli/ring_dump.h"
#include "cli/several_targets.h"

namespace zond {
namespace {

using Reason = wire::Stopped::Reason;

// crash.dat, crash.2.dat, crash.3.dat
std::string numbered_path(std::string path, uint32_t number) {
  const size_t dot = path.rfind('.');
  const bool has_suffix = dot != path.npos && dot > path.rfind('/') + 1;
  return number == 1 ? path : path.insert(has_suffix ? dot : path.size(), "." + std::to_string(number));
}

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

// Saves what a new agent still finds in the kernel, after what had come before the loss. It always throws.
[[noreturn]] void save_after(const AgentLost& lost, Capture& capture, RingDump& dump, EventSink& sink) {
  const bool had_begun = dump.event_count() > 0;
  const std::optional<CaptureOutcome> rescued = capture.rescue_ring(sink);
  if (rescued || had_begun) dump.finish(rescued ? rescued->totals : TraceTotals{}, false);
  if (rescued) tell_coverage(capture.info());
  const std::string fate = rescued && had_begun ? "the ring is saved, but for the events that the agent had just read"
                           : rescued            ? "another agent has stopped the ring, and it is saved"
                           : had_begun          ? "the start of the ring is saved, and its latest events are gone"
                                                : "the ring is gone, and nothing of it was saved";
  throw Error(lost.what(), lost.hint() + (lost.hint().empty() ? "" : "\n") + fate);
}

}  // namespace

void FlightRecorder::declare(Options& options) {
  options.group("Flight recorder");
  options.value(
      "--ring", "SIZE", [&](auto& text) { ring_bytes_ = size_value(text); },
      "Keep only the last SIZE of each CPU, in the kernel, and save it when something happens");
  options.value(
      "--until", "PROBE", [&](auto& text) { until_.push_back(text); },
      "What that is, beside SIGUSR1, Ctrl-C and the program's own stop");
  options.value(
      "--after", "TIME", [&](auto& text) { after_ns_ = duration_value(text); }, "Go on for this long after it");
  options.value(
      "--repeat", "N", [&](auto& text) { recordings_ = positive_value(text); }, "Arm again, for N recordings in all");
}

bool FlightRecorder::is_wanted() const {
  const bool is_wanted = ring_bytes_ != 0 || !until_.empty();
  if (!is_wanted && (after_ns_ != 0 || recordings_ != 0)) throw UsageError("--after and --repeat go with --ring");
  return is_wanted;
}

int FlightRecorder::run(CaptureOptions options, const Invocation& invocation) const {
  Request& request = options.request;
  if (!options.input.path.empty()) throw UsageError("--ring is the kernel's, so it cannot go with -i");
  if (request.user_stack || !request.scope.cgroup.empty()) {
    throw UsageError("--user-stack and --cgroup need each event as it happens, so they cannot go with --ring");
  }
  if (options.target.are_several()) {
    return run_on_each_target(options.target, options.format.format(), [&](const TargetOptions& one, auto& /*report*/) {
      return run(options.narrowed_to(one), invocation);
    });
  }
  if (ring_bytes_ != 0) request.buffer_bytes = ring_bytes_;
  request.ring = {.after_ns = after_ns_};
  for (const std::string& probe : until_) request.ring->until.push_back(Probe::parse(probe));
  const CaptureSettings settings = options.settings(invocation);

  Output output(STDOUT_FILENO, options.format.format());
  catch_interruptions();
  catch_trigger_signal();
  const auto transport = options.target.transport();
  Capture capture(*transport, settings);
  if (options.dry_run) {
    print_plan(output, capture.dry_run());
    output.flush();
    return 0;
  }

  const Scope& scope = capture.request().scope;
  const std::string announcement =
      "capturing into the kernel's ring; `kill -USR1 " + std::to_string(::getpid()) + "` saves it now";
  uint64_t elapsed_ns = 0;
  uint64_t events = 0;
  TraceTotals totals;
  for (uint32_t number = 1;; ++number) {
    SaveOptions save = options.save;
    save.path = numbered_path(save.path, number);
    RingDump dump(save, capture, invocation, announcement);
    if (number == 1) capture.set_up();
    TaskFilter chosen(capture.info(), scope.processes, scope.threads, scope.names, dump);
    CaptureOutcome outcome;
    try {
      outcome = capture.run(chosen, settings.duration_ns == 0 ? 0 : settings.duration_ns - elapsed_ns);
    } catch (const AgentLost& lost) {
      save_after(lost, capture, dump, chosen);
    }
    tell_user("stopped: " + why_it_stopped(outcome.reason));
    totals = outcome.totals;
    // A run that has no end of its own has someone to end it, who can make room first.
    dump.finish(totals, settings.duration_ns == 0 && invocation.command.empty());
    events += dump.event_count();
    tell_coverage(capture.info());

    elapsed_ns += outcome.elapsed_ns;
    const bool was_triggered =
        outcome.reason == Reason::alarm || (outcome.reason == Reason::asked && !is_interrupted());
    if (!was_triggered || number >= recordings_ || (settings.duration_ns != 0 && elapsed_ns >= settings.duration_ns))
      break;
  }
  const int status = capture.tear_down();
  write_summary(output, events, totals);
  return status;
}

}  // namespace zond
