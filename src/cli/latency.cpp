#include "base/near_matches.h"
#include "cli/capture_options.h"

namespace zond {
namespace {

const LatencyKind& kind_named(const std::vector<std::string>& words) {
  NearMatches near(words.empty() ? "" : words.front());
  std::vector<std::string_view> names;
  for (const LatencyKind& kind : latency_kinds()) {
    if (words.size() == 1 && words.front() == kind.name) return kind;
    near.consider(kind.name);
    names.push_back(kind.name);
  }
  const std::string advice = "the kinds are " + join(names, ", ");
  if (words.size() != 1) throw UsageError("expected one kind of latency", advice);
  throw UsageError("there is no kind of latency named '" + words.front() + "'", near.question(advice));
}

class LatencyVerb final : public QuestionVerb {
 public:
  Description describe() const override {
    return {"latency", "What waited longest, and why?", R"(
sudo zond latency wakeup -d 4 --comm 'pipewire*'
sudo zond latency syscall -- make
sudo zond latency workqueue -d 10 --top 10
sudo zond latency lock -p 917
sudo zond latency irqsoff -d 10 --functions)"};
  }

  void declare(Options& options) override {
    options.positionals("KIND", kinds_,
                        "wakeup, irq, workqueue, syscall, block or lock; with the kernel's latency tracers, irqsoff, "
                        "preemptoff, preemptirqsoff, hwlat, osnoise, timerlat or stack");
    options.value("--top", "N", latency_.top, positive_value, "Only the N worst rows");
    options.flag("--histogram", latency_.shows_histograms, "Also show how the latencies are distributed");
    options.flag("--functions", latency_.follows_functions,
                 "Have every function in the worst case of irqsoff or preemptoff, which slows it");
    capture_.declare(options);
  }

  Command command(const Invocation& invocation) override {
    const LatencyKind& kind = latency_.kind = kind_named(kinds_);
    const std::string verb = "latency " + std::string(kind.name);
    const Question& question = capture_.question;
    if (!question.filter.empty() || question.stacks.kernel || question.stacks.user)
      throw UsageError(verb + " takes no --filter and no stacks", "`zond trace` and `zond hist` do");
    if (latency_.follows_functions && !kind.name.ends_with("off"))
      throw UsageError("--functions is for irqsoff, preemptoff and preemptirqsoff");
    if (kind.tasks == LatencyKind::Tasks::chosen_by_analysis && !question.scope.cgroup.empty())
      throw UsageError(verb + " takes no --cgroup", "-p, -t and --comm narrow it");
    if (!latency_.needs().tracer.empty()) capture_.check_for_tracer(verb);
    return capture_.settings(latency_, invocation);
  }

 private:
  std::vector<std::string> kinds_;
  LatencyQuestion latency_;
};

}  // namespace

std::unique_ptr<Verb> make_latency_verb() { return std::make_unique<LatencyVerb>(); }

}  // namespace zond
