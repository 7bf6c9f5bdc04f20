#include "analysis/calls/call_tree_builder.h"
#include "base/strings.h"
#include "cli/graph_messages.h"
#include "cli/run_capture.h"
#include "cli/verbs.h"
#include "output/graph_writer.h"

namespace zond {
namespace {

class SummaryWriter : public CallTreeSink {
 public:
  SummaryWriter(Output& output, bool with_off_cpu) : output_(output), with_off_cpu_(with_off_cpu) {}

  void on_tree(const CallTree& tree) override { summary_.add(tree); }

  void on_end() override {
    write_call_summary(output_, summary_, with_off_cpu_);
    if (summary_.calls_left_out() == 0) return;
    tell_user("the summary is full at " + count_of(CallSummary::kMostNodes, "path") + ", and leaves out " +
                  count_of(summary_.calls_left_out(), "call"),
              "--depth, --exclude and --no-irqs make it smaller");
  }

 private:
  Output& output_;
  bool with_off_cpu_;
  CallSummary summary_;
};

class GraphView : public View {
 public:
  GraphView(const ViewContext& context, const GraphOptions& options, std::unique_ptr<CallTreeSink> writer,
            bool shows_messages)
      : writer_(std::move(writer)), builder_(context.info, options, *writer_) {
    if (shows_messages) messages_.emplace(context.output, context.info, builder_);
  }

  ~GraphView() override { writer_.reset(); }  // Its threads use the builder's functions.

  EventSink& sink() override { return messages_ ? static_cast<EventSink&>(*messages_) : builder_; }
  uint64_t event_count() const override { return builder_.record_count(); }
  std::set<std::string> what_was_hit() const override { return builder_.what_was_hit(); }

 private:
  std::unique_ptr<CallTreeSink> writer_;
  CallTreeBuilder builder_;
  std::optional<GraphMessages> messages_;
};

class GraphVerb : public Verb {
 public:
  Description describe() const override {
    return {"graph", "What does it call, and where does its time go?", R"(
sudo zond graph icmp_rcv -d 4
sudo zond graph vfs_read --over 1ms --off-cpu -- cat big.iso
sudo zond graph do_sys_openat2 --summary --depth 4 --no-irqs -p 917)",
            true};
  }

  void declare(Options& options) override {
    options.positionals("FUNCTION", capture_.probes, "The roots: kernel functions, or globs");
    options.value(
        "--depth", "N", [&](auto& text) { graph_.depth = positive_value(text); },
        "Show N levels; 1 is the roots alone");
    options.value(
        "--exclude", "GLOB", [&](auto& text) { graph_.excluded.push_back(text); },
        "Leave out these functions, and all that they call");
    options.flag("--no-irqs", graph_.hides_interrupts, "Leave out interrupts that land inside a call");
    options.value(
        "--over", "TIME", [&](auto& text) { graph_.over_ns = threshold_value(text); },
        "Keep only calls that took at least this long: 1ms");
    options.flag("--off-cpu", columns_.off_cpu, "Show how much of each call was spent off the CPU");
    options.flag("--summary", summary_, "Merge all calls into one tree, with hits, total and self time");
    options.flag("--task", columns_.task, "Add a column for the task");
    options.flag("--time", columns_.time, "Add a column for the time");
    capture_.declare_text(options);
    capture_.declare(options);
  }

  int run(const Invocation& invocation) override {
    capture_.request.question = Request::Question::graph;
    capture_.request.off_cpu = graph_.measures_off_cpu = columns_.off_cpu;
    return run_capture(capture_, invocation, [&](const ViewContext& context) {
      graph_.cpus = context.request.scope.cpus;
      if (context.recording != nullptr && !summary_) graph_.most_calls_held = kMostRecordedCallsHeld;
      return std::make_unique<GraphView>(context, graph_, make_writer(context),
                                         !summary_ && context.output.format() != Format::csv);
    });
  }

 private:
  std::unique_ptr<CallTreeSink> make_writer(const ViewContext& context) const {
    if (summary_) return std::make_unique<SummaryWriter>(context.output, columns_.off_cpu);
    return std::make_unique<GraphWriter>(context.output, context.info, columns_, context.recording == nullptr);
  }

  CaptureOptions capture_;
  GraphOptions graph_;
  GraphColumns columns_;
  bool summary_ = false;
};

}  // namespace

std::unique_ptr<Verb> make_graph_verb() { return std::make_unique<GraphVerb>(); }

}  // namespace zond
