#include "analysis/latency/kinds.h"
#include "base/error.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "cli/run_capture.h"
#include "cli/tracer_view.h"
#include "cli/verbs.h"
#include "output/latency_writer.h"

namespace zond {
namespace {

LatencyScope latency_scope_of(const ViewContext& context, const LatencyKind& kind) {
  const Scope& scope = context.request.scope;
  if (kind.tasks != LatencyKind::Tasks::chosen_by_analysis) return {.cpus = scope.cpus};
  LatencyScope chosen{scope.processes, scope.threads, scope.names, scope.cpus};
  if (context.capture != nullptr) {
    const Session& session = context.capture->session();
    chosen.command = scope.command_only ? session.command : 0;
    chosen.own_tasks = session.own_tasks;
  }
  return chosen;
}

class LatencyView : public View, private EventSink {
 public:
  LatencyView(const ViewContext& context, const LatencyKind& kind, std::optional<size_t> top)
      : output_(context.output),
        kind_(kind),
        top_(top),
        is_live_(context.capture != nullptr),
        analysis_(kind.make(context.info, latency_scope_of(context, kind))) {}

  EventSink& sink() override { return *this; }
  bool prints_as_it_goes() const override { return false; }
  uint64_t event_count() const override { return analysis_->record_count(); }
  std::set<std::string> what_was_hit() const override { return {}; }

 private:
  void on_event(const Event& event) override { analysis_->on_event(event); }
  void on_loss(const Loss& loss) override { analysis_->on_loss(loss); }
  void on_task_change(const TaskChange& change) override { analysis_->on_task_change(change); }
  void on_task_end(Tid tid) override { analysis_->on_task_end(tid); }

  void on_end() override {
    LatencyReport report = analysis_->report();
    const std::string name(kind_.name);
    if (report.rows.empty() && !is_live_ && event_count() == 0) {
      throw Error("the recording has nothing for `latency " + name + "`",
                  "`zond latency " + name + " --save FILE` makes one that has" +
                      (kind_.uses_tracer ? "" : "; it needs " + std::string(kind_.tracepoints)));
    }
    const size_t rows = report.rows.size();
    report.rows.resize(std::min(rows, top_.value_or(rows)));
    write_latencies(output_, kind_, report);
    output_.flush();
    if (rows == 0) tell_user("no " + name + " latency was measured: none both began and ended during the capture");
    if (rows > LatencyAnalysis::kMostRows)
      tell_user("the table is full at " + count_of(LatencyAnalysis::kMostRows, "row") + ": the rest are in (others)");
    if (report.untimed > 0)
      tell_user(count_of(report.untimed, "event") + " came while too many were in progress, and are left out");
  }

  Output& output_;
  const LatencyKind& kind_;
  std::optional<size_t> top_;
  bool is_live_;
  std::unique_ptr<LatencyAnalysis> analysis_;
};

const LatencyKind& kind_named(const std::vector<std::string>& words) {
  NearMatches near(words.empty() ? "" : words.front());
  std::vector<std::string_view> names;
  for (const LatencyKind& kind : latency_kinds()) {
    if (words.size() == 1 && words.front() == kind.name) return kind;
    near.consider(kind.name);
    names.push_back(kind.name);
  }
  const std::string question = words.size() == 1 ? near.question() : "";
  throw UsageError(
      words.size() == 1 ? "there is no kind of latency named '" + words.front() + "'" : "expected one kind of latency",
      (question.empty() ? "" : question + "  ") + "the kinds are " + join(names, ", "));
}

std::vector<std::string> words_in(std::string_view text) {
  const std::vector<std::string_view> words = split_words(text);
  return {words.begin(), words.end()};
}

class LatencyVerb : public Verb {
 public:
  Description describe() const override {
    return {"latency", "What waited longest, and why?", R"(
sudo zond latency wakeup -d 4 --comm 'pipewire*'
sudo zond latency syscall -- make
sudo zond latency workqueue -d 10 --top 10
sudo zond latency irqsoff -d 10 --functions)",
            true};
  }

  void declare(Options& options) override {
    options.positionals("KIND", kinds_,
                        "wakeup, irq, workqueue, syscall or block; with the kernel's latency tracers, irqsoff, "
                        "preemptoff, preemptirqsoff, hwlat, osnoise, timerlat or stack");
    options.value(
        "--top", "N", [&](auto& text) { top_ = positive_value(text); }, "Only the N worst rows");
    options.flag("--functions", capture_.request.tracer_follows_functions,
                 "Have every function in the worst case of irqsoff or preemptoff, which slows it");
    capture_.declare(options);
  }

  int run(const Invocation& invocation) override {
    const LatencyKind& kind = kind_named(kinds_);
    const std::string verb = "latency " + std::string(kind.name);
    Request& request = capture_.request;
    if (!request.filter.empty() || request.stack || request.user_stack)
      throw UsageError(verb + " takes no --filter and no stacks", "`zond trace` and `zond hist` do");
    if (request.tracer_follows_functions && !kind.name.ends_with("off"))
      throw UsageError("--functions is for irqsoff, preemptoff and preemptirqsoff");
    if (kind.tasks == LatencyKind::Tasks::chosen_by_analysis && !request.scope.cgroup.empty())
      throw UsageError(verb + " takes no --cgroup", "-p, -t and --comm narrow it");
    if (kind.uses_tracer) ask_for_tracer(capture_, std::string(kind.name), verb);
    request.tracepoints = words_in(kind.tracepoints);
    request.helpful_tracepoints = words_in(kind.helpful_tracepoints);
    request.sees_every_task = kind.tasks != LatencyKind::Tasks::chosen_by_kernel;
    request.tracer_has_events = kind.name == "hwlat" || kind.name == "osnoise" || kind.name == "timerlat";
    capture_.uses_fields = true;
    return run_capture(capture_, invocation,
                       [&](const ViewContext& context) { return std::make_unique<LatencyView>(context, kind, top_); });
  }

 private:
  CaptureOptions capture_;
  std::vector<std::string> kinds_;
  std::optional<size_t> top_;
};

}  // namespace

std::unique_ptr<Verb> make_latency_verb() { return std::make_unique<LatencyVerb>(); }

}  // namespace zond
