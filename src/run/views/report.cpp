#include "analysis/calls/call_tree_builder.h"
#include "output/diagnostics.h"
#include "output/graph_writer.h"
#include "output/hits/parallel_hit_writer.h"
#include "run/views/view.h"

namespace zond {
namespace {

// A file does not say whether it holds a graph, so this prints lines until it meets a call. From then on, in text,
// other events are comments in the graph, as the kernel prints them.
class ReportWriter final : public HitSink {
 public:
  ReportWriter(const ViewContext& context, bool prints_stack_records)
      : context_(context), prints_stack_records_(prints_stack_records), note_values_(context.info) {}
  ~ReportWriter() override { graph_.reset(); }

  CallTreeBuilder* calls() { return calls_.get(); }
  uint64_t written() const { return (lines_ ? lines_->written() : 0) + notes_ + (calls_ ? calls_->record_count() : 0); }

  bool is_empty() const {
    return !(lines_ && lines_->written() != 0) && !(calls_ && calls_->has_delivered()) && !has_stack_records_;
  }

  void start_graph() {
    if (format() == Format::csv && lines_) {
      ++left_out_;
      return;
    }
    drain();
    const auto is_context = [](const ProbeEvent& probe) {
      return probe.role == ProbeEvent::Role::context && probe.event == "sched_switch";
    };
    const bool off_cpu = std::ranges::any_of(context_.info.probes, is_context);
    graph_ = std::make_unique<GraphWriter>(context_.output, context_.info, GraphColumns{true, true, off_cpu}, false);
    const GraphOptions options{
        .cpus = context_.question.scope.cpus, .measures_off_cpu = off_cpu, .most_calls_held = kMostRecordedCallsHeld};
    calls_ = std::make_unique<CallTreeBuilder>(context_.info, options, *graph_);
  }

  void on_hit(const Hit& hit) override {
    was_hit_ = true;
    if (hit.site->is_in_program_graph()) return;
    if (!calls_) return lines().on_hit(hit);
    if (format() == Format::text) {
      note_.clear();
      note_values_.put_text(note_, hit);
      calls_->add_note(*hit.event, note_.view());
      ++notes_;
    } else if (format() == Format::json) {
      lines().on_hit(hit);
      lines().drain();
    } else {
      ++left_out_;
    }
  }

  // A stack record follows its event on the same CPU, unless an interrupt's events come between.
  void on_record(const Event& event) override {
    if (!prints_stack_records_ || calls_) return;
    if (event.cpu >= was_left_out_.size()) was_left_out_.resize(event.cpu + 1);
    bool& was_left_out = was_left_out_[event.cpu][event.context_level()];
    if (event.format->kind != EventKind::kernel_stack && event.format->kind != EventKind::user_stack) {
      was_left_out = !std::exchange(was_hit_, false);
    } else if (!was_left_out) {
      lines().write_stack_record(event);
      has_stack_records_ = true;
    }
  }

  void on_loss(const Loss& loss) override {
    if (!calls_ && format() == Format::text) lines().on_loss(loss);
  }

  void on_end() override {
    if (!calls_) lines();
    drain();
    if (left_out_ == 0) return;
    tell_user("a table has room for either calls or events, so it leaves out " + count_of(left_out_, "record"),
              "--event chooses which, and --json gives both");
  }

  void drain() {
    if (lines_) lines_->drain();
    if (graph_) graph_->on_end();
  }

 private:
  Format format() const { return context_.output.format(); }

  // It is made late because CSV's header comes with it.
  ParallelHitWriter& lines() { return lines_ ? *lines_ : begin_lines(); }
  [[gnu::noinline]] ParallelHitWriter& begin_lines() { return lines_.emplace(context_.output, context_.info); }

  const ViewContext& context_;
  bool prints_stack_records_;
  std::optional<ParallelHitWriter> lines_;
  std::unique_ptr<GraphWriter> graph_;
  std::unique_ptr<CallTreeBuilder> calls_;
  HitValues note_values_;
  TextBuffer note_;
  std::vector<std::array<bool, 4>> was_left_out_;  // the last event of each CPU and context
  bool was_hit_ = false;
  bool has_stack_records_ = false;
  uint64_t notes_ = 0;
  uint64_t left_out_ = 0;
};

class ReportView final : public View, private EventFork {
 public:
  ReportView(const ViewContext& context, bool joins_stacks)
      : shows_calls_(may_have_call_trees(context.info)),
        writer_(std::make_unique<ReportWriter>(context, !joins_stacks)),
        joiner_(context.info, *writer_),
        assembler_(context.info, context.question.scope.cpus,
                   joins_stacks ? static_cast<HitSink&>(joiner_) : *writer_) {
    first_ = &assembler_;
    if (context.info.has_program_graph()) start_graph();
  }
  ~ReportView() override { writer_.reset(); }  // Its threads use the assembler's sites.

  EventSink& sink() override { return *this; }
  void catch_up() override { writer_->drain(); }
  uint64_t event_count() const override { return writer_->written(); }
  bool is_empty_unexplained() const override { return writer_->is_empty(); }
  std::optional<SpanTotals> span_totals() const override { return assembler_.span_totals(); }

 private:
  void start_graph() {
    writer_->start_graph();
    second_ = writer_->calls();
  }

  void on_events(std::span<const Event> events) override {
    for (const Event& event : events) on_event(event);
  }

  [[gnu::always_inline]] void on_event(const Event& event) override {
    const EventKind kind = event.format->kind;
    if (kind != EventKind::graph_entry && kind != EventKind::graph_exit) {
      assembler_.on_event(event);
    } else if (shows_calls_ && second_ == nullptr) {
      start_graph();
    }
    if (CallTreeBuilder* calls = writer_->calls()) calls->on_event(event);
  }

  bool shows_calls_;
  std::unique_ptr<ReportWriter> writer_;
  StackJoiner joiner_;
  HitAssembler assembler_;
};

}  // namespace

// Each part of a recording in its own layout: lines for events, graphs for calls, and a table for the profiler's sums.
std::unique_ptr<View> make_view(const ReportQuestion& /*asked*/, const ViewContext& context) {
  const Recording& recording = *context.facts.recording;
  if (recording.is_profile()) return make_view(CountQuestion{.per_cpu = true}, context);
  return std::make_unique<ReportView>(context, context.output.format() != Format::text || recording.facts().has_stacks);
}

}  // namespace zond
