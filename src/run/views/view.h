#pragma once

#include "analysis/hits/hit_assembler.h"
#include "analysis/hits/stack_joiner.h"
#include "run/saving.h"
#include "run/several_targets.h"
#include "run/source.h"

namespace zond {

// A verb's analysis joined to its printer: events go in, and results come out.
class View {
 public:
  virtual ~View() = default;

  virtual EventSink& sink() = 0;
  // See Source::CatchUp.
  virtual void catch_up() {}
  // The source's totals can still be read. True to have it read again.
  virtual bool on_stop(const Ending& /*ending*/) { return false; }
  // It may throw an Error that says more.
  virtual void on_agent_lost(const Error& /*lost*/) {}
  // If this capture has only prepared another. Throws Error if there cannot be one.
  virtual std::optional<VerbQuestion> next_question() const { return std::nullopt; }

  // If not, a terminal has room for a line of progress.
  virtual bool prints_as_it_goes() const { return false; }
  // For the summary line.
  virtual uint64_t event_count() const = 0;
  // Whether it has no results, and has not said why.
  virtual bool is_empty_unexplained() const { return event_count() == 0; }
  // Names, and probes as typed.
  virtual std::set<std::string> what_was_hit() const { return {}; }

  virtual std::optional<SpanTotals> span_totals() const { return std::nullopt; }
  // When all results have been written.
  virtual void tell_closing_notes() const {}
};

// One that goes by hits.
class HitView : public View, protected HitSink {
 public:
  EventSink& sink() override { return assembler_; }
  uint64_t event_count() const override { return assembler_.record_count(); }
  bool is_empty_unexplained() const override { return what_was_hit().empty(); }
  std::set<std::string> what_was_hit() const override { return assembler_.what_was_hit(); }
  std::optional<SpanTotals> span_totals() const override { return assembler_.span_totals(); }

 protected:
  HitView(const TraceInfo& info, const Question& question, bool with_stacks)
      : joiner_(info, *this),
        assembler_(info, question.scope.cpus, with_stacks ? static_cast<HitSink&>(joiner_) : *this) {}

  HitAssembler& assembler() { return assembler_; }

 private:
  StackJoiner joiner_;
  HitAssembler assembler_;
};

// One that goes by the source's totals too. Beside those, only the hits that they lack come as events.
class TotalsView : public HitView {
 public:
  uint64_t event_count() const override { return std::max(HitView::event_count(), summed_hits_); }
  std::set<std::string> what_was_hit() const override {
    std::set<std::string> hit = HitView::what_was_hit();
    hit.insert(summed_names_.begin(), summed_names_.end());
    return hit;
  }

 protected:
  // `reader` is null if all hits come as events.
  TotalsView(const TraceInfo& info, const Question& question, bool with_stacks, std::unique_ptr<TotalsReader> reader)
      : HitView(info, question, with_stacks), reader_(std::move(reader)) {}

  const TotalsReader* reader() const { return reader_.get(); }

  virtual void on_total(const Total& total) = 0;
  virtual void on_dropped(uint64_t hits) = 0;

  // Takes what is new if that is to be shown now, or the kernel needs the room.
  void read_totals(uint64_t ts_ns, bool is_to_be_shown) {
    if (!reader_ || !(is_to_be_shown || reader_->is_due(ts_ns))) return;
    on_dropped(reader_->read([&](const Total& total) {
      summed_hits_ += total.hits;
      summed_names_.insert({total.name, total.typed});
      on_total(total);
    }));
  }

 private:
  bool on_stop(const Ending& /*ending*/) override {
    read_totals(0, true);
    return false;
  }

  std::unique_ptr<TotalsReader> reader_;
  uint64_t summed_hits_ = 0;
  std::set<std::string> summed_names_;
};

// It outlives the view.
struct ViewContext {
  Output& output;
  const TraceInfo& info;
  const Question& question;
  Source& source;
  Source::Facts facts;
  const RunSettings& settings;
  std::unique_ptr<Saving>& saving;  // which the driver puts before the view, unless the view takes it
  std::string* report;              // on one of several targets: what write_totals() is to get

  bool is_live() const { return facts.recording == nullptr; }
};

std::unique_ptr<View> make_view(const TraceQuestion& asked, const ViewContext& context);
std::unique_ptr<View> make_view(const TracerQuestion& asked, const ViewContext& context);
std::unique_ptr<View> make_view(const CountQuestion& asked, const ViewContext& context);
std::unique_ptr<View> make_view(const GraphQuestion& asked, const ViewContext& context);
std::unique_ptr<View> make_view(const HistQuestion& asked, const ViewContext& context);
std::unique_ptr<View> make_view(const LatencyQuestion& asked, const ViewContext& context);
std::unique_ptr<View> make_view(const WhyQuestion& asked, const ViewContext& context);
std::unique_ptr<View> make_view(const ProfileQuestion& asked, const ViewContext& context);
std::unique_ptr<View> make_view(const SlowQuestion& asked, const ViewContext& context);
std::unique_ptr<View> make_view(const RecordQuestion& asked, const ViewContext& context);
std::unique_ptr<View> make_view(const ReportQuestion& asked, const ViewContext& context);
std::unique_ptr<View> make_view(const ExportQuestion& asked, const ViewContext& context);
std::unique_ptr<View> make_view(const DiffQuestion& asked, const ViewContext& context);

// What several targets come to together. Most verbs have no such thing.
void write_totals(const auto& /*asked*/, Output& /*output*/, HostColumn& /*column*/,
                  const std::vector<TargetReport>& /*reports*/) {}
void write_totals(const CountQuestion& asked, Output& output, HostColumn& column,
                  const std::vector<TargetReport>& reports);

}  // namespace zond
