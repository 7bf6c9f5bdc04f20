#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"
#include "cli/count_totals.h"
#include "cli/count_views.h"
#include "cli/intervals.h"
#include "cli/run_capture.h"
#include "cli/verbs.h"

namespace zond {
namespace {

CountOrder order_value(std::string text) {
  using enum CountOrder;
  static constexpr std::pair<std::string_view, CountOrder> kOrders[] = {
      {"hits", hits},         {"hit", hits},     {"time", time},   {"total", time},   {"avg", avg},
      {"variance", variance}, {"s^2", variance}, {"s2", variance}, {"min", min},      {"p50", p50},
      {"p99", p99},           {"max", max},      {"name", name},   {"function", name}};
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::tolower(c); });
  for (const auto& [spelling, order] : kOrders) {
    if (spelling == text) return order;
  }
  throw UsageError("expected hits, time, avg, variance, min, p50, p99, max or name, not '" + text + "'");
}

Request::Engine engine_value(const std::string& text) {
  if (text == "auto") return Request::Engine::automatic;
  if (text == "graph") return Request::Engine::graph;
  if (text == "probes") return Request::Engine::probes;
  if (text == "profiler") return Request::Engine::profiler;
  throw UsageError("expected auto, graph, probes or profiler, not '" + text + "'");
}

class CountVerb : public Verb {
 public:
  Description describe() const override {
    return {"count", "How often, and for how long?", R"(
sudo zond count 'icmp*' -d 4 --per-cpu
sudo zond count '*:mod:ext4' --sort time --top 10 --interval 1
sudo zond count 'vfs_*' -- make
sudo zond count 'vfs_read if duration > 1ms' -p 917)",
            true};
  }

  void declare(Options& options) override {
    options.positionals("PROBE", capture_.probes, "WHERE [VALUE...] [if CONDITION], each as one word");
    options.flag("--per-cpu", count_.per_cpu, "A table for each CPU");
    options.value(
        "--sort", "KEY", [&](auto& text) { count_.order = order_value(text); },
        "hits (the default), time, avg, variance, min, p50, p99, max or name");
    options.value(
        "--top", "N", [&](auto& text) { count_.top = positive_value(text); }, "Only the first N rows of each table");
    options.value(
        "--interval", "TIME", [&](auto& text) { count_.interval_ns = interval_value(text); },
        "Show each interval's counts as it ends; a terminal is redrawn");
    options.value(
        "--engine", "NAME", [&](auto& text) { capture_.request.engine = engine_value(text); },
        "auto, graph (function_graph), probes (kprobe pairs) or profiler (the kernel's own)");
    capture_.declare(options);
  }

  int run(const Invocation& invocation) override {
    capture_.request.question = Request::Question::count;
    // Only events have the times to be cut into exact intervals.
    capture_.request.may_aggregate_in_kernel =
        count_.interval_ns == 0 && capture_.request.engine == Request::Engine::automatic;
    if (capture_.target.are_several() && capture_.input.path.empty())
      return count_on_each_target(capture_, invocation, count_);
    return run_capture(capture_, invocation,
                       [&](const ViewContext& context) { return make_count_view(context, count_); });
  }

 private:
  CaptureOptions capture_;
  CountOptions count_;
};

}  // namespace

std::unique_ptr<Verb> make_count_verb() { return std::make_unique<CountVerb>(); }

}  // namespace zond
