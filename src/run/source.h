#pragma once

#include "analysis/why/error_origins.h"
#include "model/question.h"
#include "model/totals.h"
#include "output/output.h"
#include "recording/recording.h"
#include "wire/messages.h"

namespace zond {

class View;

// Any sink may throw it, when no more of a recording is wanted.
struct StopReading {};

// How a source's events came to their end.
struct Ending {
  TraceTotals totals;
  wire::Stopped::Reason reason = wire::Stopped::Reason::asked;
  bool is_time_up = false;
  bool is_given_up = false;
};

// Events in time order, and totals that the kernel has added up, from a capture or from a recording.
class Source {
 public:
  // It finishes what other threads are doing with the events so far, so that the TraceInfo may change.
  using CatchUp = std::function<void()>;

  struct Facts {
    const Recording* recording = nullptr;  // if null, results are wanted as they happen
    Session session;
    std::string why_on_host;  // why there are no totals
    bool has_results = true;  // of a graph's callees, or else a second capture can get them
    bool has_tested_scope = false;
    ErrorOrigins::CanFail can_fail = [](auto, auto) { return std::nullopt; };
  };

  virtual ~Source() = default;

  // What follows is complete only after this.
  virtual void set_up() {}
  virtual const Question& question() const = 0;
  virtual const TraceInfo& info() const = 0;
  virtual Facts facts() const = 0;
  // Of a recording: the time that read() covers.
  virtual std::optional<TimeRange> span() const { return std::nullopt; }
  // Null if the hits come as events. It can be read until close().
  virtual std::unique_ptr<TotalsReader> totals() = 0;

  // Delivers all but on_end(). A ring can be read again. Throws AgentLost.
  virtual Ending read(EventSink& sink, const CatchUp& catch_up) = 0;
  virtual void stop() {}
  // After AgentLost: delivers what the kernel still holds of a ring, if it can.
  virtual std::optional<TraceTotals> rescue() { return std::nullopt; }
  // Returns the command's exit status.
  virtual int close() { return 0; }
  // Writes the summary, and tells what the results lack. Throws Error for a recording that is damaged.
  virtual void conclude(Output& output, const View& view, const Ending& ending) const = 0;
};

}  // namespace zond
