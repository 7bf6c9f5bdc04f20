#include "output/diagnostics.h"
#include "run/export_file.h"
#include "run/views/view.h"

namespace zond {
namespace {

class ExportView final : public View, private EventStage {
 public:
  explicit ExportView(const ViewContext& context)
      : EventStage(walk_),
        file_(context.settings, context.info, context.facts.recording),
        walk_(context.info, {.cpus = context.question.scope.cpus}, file_.sink()) {}

  EventSink& sink() override { return *this; }
  uint64_t event_count() const override { return walk_.record_count(); }

 private:
  bool on_stop(const Ending& ending) override {
    totals_ = ending.totals;
    return false;
  }

  void on_end() override {
    walk_.on_end();
    file_.finish(totals_);
  }

  ExportFile file_;
  TraceTotals totals_;
  TraceWalk walk_;
};

}  // namespace

std::unique_ptr<View> make_view(const ExportQuestion& /*asked*/, const ViewContext& context) {
  const TraceInfo& info = context.info;
  const ExportFormat& format = *context.settings.exported.format;
  const bool has_timeline = !format.holds_a_profile && format.records != Format::csv;
  if (has_timeline && !info.counts_nanoseconds())
    tell_user("the recording's clock, " + info.clock + ", has ticks, which are exported as nanoseconds");
  if (has_timeline && (!info.has_times || info.untimed_from_ns != UINT64_MAX))
    tell_user("where the text has no times, the timeline shows only the order and the durations");
  return std::make_unique<ExportView>(context);
}

}  // namespace zond
