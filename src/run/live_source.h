#pragma once

#include "analysis/rate_watch.h"
#include "capture/capture.h"
#include "run/views/view.h"

namespace zond {

// A capture on one target. It gets `output` out at each round, so that results appear as they happen.
class LiveSource final : public Source {
 public:
  LiveSource(const RunSettings& settings, std::unique_ptr<Transport> transport, Output& output);

  Setup dry_run() { return capture_.dry_run(); }
  void set_up() override { capture_.set_up(); }
  const Question& question() const override { return capture_.question(); }
  const TraceInfo& info() const override { return capture_.info(); }
  Facts facts() const override;
  std::unique_ptr<TotalsReader> totals() override { return capture_.totals(); }
  Ending read(EventSink& sink, const CatchUp& catch_up) override;
  void stop() override { capture_.agent().send(wire::Stop{}); }
  std::optional<TraceTotals> rescue() override;
  int close() override { return capture_.tear_down(); }
  void conclude(Output& output, const View& view, const Ending& ending) const override;

 private:
  std::unique_ptr<Transport> transport_;
  Capture capture_;
  Output& output_;
  std::optional<RateWatch> rate_watch_;
  uint64_t elapsed_ns_ = 0;
};

}  // namespace zond
