#include <fmt/format.h>

#include "analysis/latency/kinds.h"
#include "output/latency_writer.h"
#include "run/views/view.h"

namespace zond {
namespace {

LatencyScope latency_scope_of(const ViewContext& context, const LatencyKind& kind) {
  const Scope& scope = context.question.scope;
  const Session& session = context.facts.session;
  if (kind.tasks != LatencyKind::Tasks::chosen_by_analysis) return {.kind = kind, .cpus = scope.cpus};
  return {kind, scope.processes, scope.threads, scope.names, scope.cpus, scope.command_only ? session.command : 0};
}

class LatencyView final : public View, private EventStage {
 public:
  LatencyView(const LatencyQuestion& asked, const ViewContext& context, std::unique_ptr<LatencyAnalysis> analysis)
      : EventStage(*analysis),
        asked_(asked),
        context_(context),
        analysis_(std::move(analysis)),
        totals_(context.is_live() ? context.source.totals() : nullptr) {}

  EventSink& sink() override { return *this; }
  uint64_t event_count() const override { return analysis_->record_count(); }
  bool is_empty_unexplained() const override { return false; }

 private:
  void read_totals() {
    analysis_->add_untimed(totals_->read([&](const Total& total) { analysis_->add(total); }));
  }

  void on_time(uint64_t ts_ns) override {
    if (totals_ && totals_->is_due(ts_ns)) read_totals();
    analysis_->on_time(ts_ns);
  }

  bool on_stop(const Ending& /*ending*/) override {
    if (totals_) read_totals();
    return false;
  }

  void on_end() override {
    const LatencyKind& kind = asked_.kind;
    analysis_->on_end();
    LatencyReport report = analysis_->report();
    if (report.rows.empty() && !context_.is_live() && event_count() == 0) {
      const TraceInfo& info = context_.info;
      if (!info.has_times && kind.source == LatencyKind::Source::tracepoints)
        throw Error("the recording has no times, which `latency` needs");
      throw Error(fmt::format("the recording has nothing for `latency {}`", kind.name),
                  fmt::format("`zond latency {} --save FILE` makes one that has{}", kind.name,
                              kind.tracepoints.empty() ? "" : "; it needs " + std::string(kind.tracepoints)));
    }
    write_latencies(context_.output, asked_, std::move(report));
  }

  const LatencyQuestion& asked_;
  const ViewContext& context_;
  std::unique_ptr<LatencyAnalysis> analysis_;
  std::unique_ptr<TotalsReader> totals_;
};

}  // namespace

std::unique_ptr<View> make_view(const LatencyQuestion& asked, const ViewContext& context) {
  return std::make_unique<LatencyView>(asked, context,
                                       make_latency_analysis(context.info, latency_scope_of(context, asked.kind)));
}

}  // namespace zond
