#include "run/live_source.h"

#include <fmt/format.h>

#include "output/diagnostics.h"
#include "resolve/kernel/kernel.h"
#include "run/closing_notes.h"

namespace zond {
namespace {

class Rounds final : public EventStage {
 public:
  Rounds(EventSink& next, Output& output, std::string announcement)
      : EventStage(next), output_(output), announcement_(std::move(announcement)) {}

  void on_time(uint64_t ts_ns) override {
    if (!announcement_.empty()) tell_user({std::exchange(announcement_, ""), "", Diagnostic::Kind::started});
    next_.on_time(ts_ns);
    output_.flush();
    output_.check_reader();
  }

 private:
  Output& output_;
  std::string announcement_;
};

std::string announcement_of(const Capture& capture) {
  const Question& question = capture.question();
  if (question.needs().ring != nullptr)
    return fmt::format("capturing into the kernel's ring; `kill -USR1 {}` saves it now", ::getpid());
  if (!question.command.empty()) return {};
  const auto* latency = question.as<LatencyQuestion>();
  const size_t probes = std::ranges::count_if(
      capture.info().probes, [](const ProbeEvent& event) { return event.begins_a_hit() && event.system != "ftrace"; });
  const std::string_view tracer = question.needs().tracer;
  const Activity activity = question.needs().activity;
  const std::string what =
      question.probes.empty() && activity                   ? (!activity.waits               ? "samples"
                                                               : activity.sampler != nullptr ? "samples and waits"
                                                                                             : "waits")
      : capture.readout().awaits_functions                  ? "the functions of " + join(question.modules, ", ")
      : latency != nullptr && probes == 0 && tracer.empty() ? fmt::format("{} latencies", latency->kind.name)
      : !tracer.empty()                                     ? fmt::format("with the {} tracer", tracer)
                        : count_of(capture.readout().functions + probes, probes == 0 ? "function" : "probe");
  const uint64_t duration_ns = question.limits.duration_ns;
  return "capturing " + what + (question.starts_paused ? ", paused," : "") +
         (duration_ns == 0 ? " until Ctrl-C" : " for " + describe_duration(duration_ns));
}

}  // namespace

LiveSource::LiveSource(const RunSettings& settings, std::unique_ptr<Transport> transport, Output& output)
    : transport_(std::move(transport)),
      capture_(*transport_, {settings.question, settings.command_line, settings.user, settings.format != Format::text,
                             [](const Diagnostic& told) { tell_user(told); }}),
      output_(output) {}

Source::Facts LiveSource::facts() const {
  return {nullptr,
          capture_.session(),
          capture_.readout().why_on_host,
          capture_.readout().has_results,
          capture_.readout().has_only_totals,
          [this](auto name, auto module) { return can_return_error(capture_.kernel(), name, module); }};
}

Ending LiveSource::read(EventSink& sink, const CatchUp& /*catch_up*/) {
  const auto tell_high_rate = [this](uint64_t rate, const std::string& hottest) {
    // A tracer's samples are its measurement, and a ring is meant to run at any rate.
    if (!question().needs().tracer.empty() || question().needs().ring != nullptr) return;
    tell_user(
        std::to_string(rate) + " events a second are enough to distort the system; the hottest probe is " + hottest,
        "narrower probes or tasks cost less, and so does `zond hist`; --max-rate N stops a capture past a rate");
  };
  Rounds rounds(rate_watch_.emplace(info(), tell_high_rate, sink), output_, announcement_of(capture_));
  const uint64_t duration_ns = question().limits.duration_ns;
  const CaptureOutcome outcome = capture_.run(rounds, duration_ns == 0 ? 0 : duration_ns - elapsed_ns_);
  elapsed_ns_ += outcome.elapsed_ns;
  return {outcome.totals, outcome.reason, duration_ns != 0 && elapsed_ns_ >= duration_ns};
}

std::optional<TraceTotals> LiveSource::rescue() {
  const auto outcome = rate_watch_ ? capture_.rescue_ring(*rate_watch_) : std::nullopt;
  return outcome ? std::optional(outcome->totals) : std::nullopt;
}

void LiveSource::conclude(Output& output, const View& view, const Ending& ending) const {
  // A ring has said why it stopped, and has kept too little to show that a probe had no hits.
  if (question().needs().ring == nullptr) {
    if (ending.reason == wire::Stopped::Reason::tasks_ended) tell_user("the capture ended because its tasks did");
    if (ending.reason == wire::Stopped::Reason::rate && rate_watch_) {
      tell_user(
          fmt::format("the capture was stopped: events came at more than {} a second, and the hottest probe was {}",
                      question().limits.max_rate, rate_watch_->hottest()));
    }
    name_probes_without_hits(question(), info(), view.what_was_hit());
  }
  write_span_totals(output, view.span_totals(), question().spans);
  write_summary(output, view.event_count(), ending.totals, capture_.engine_name());
}

}  // namespace zond
