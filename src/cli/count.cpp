#include "cli/capture_options.h"

namespace zond {
namespace {

CountOrder order_value(std::string text) {
  using enum CountOrder;
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::tolower(c); });
  const std::initializer_list<std::pair<std::string_view, CountOrder>> orders = {
      {"hits", hits},         {"hit", hits},     {"time", time},   {"total", time},    {"avg", avg},
      {"variance", variance}, {"s^2", variance}, {"s2", variance}, {"min", min},       {"p50", p50},
      {"p99", p99},           {"max", max},      {"name", name},   {"function", name}, {"self", self}};
  return choice_value(text, orders, "hits, time, self, avg, variance, min, p50, p99, max or name");
}

class CountVerb final : public QuestionVerb {
 public:
  Description describe() const override {
    return {"count", "How often, and for how long?", R"(
sudo zond count 'icmp*' -d 4 --per-cpu
sudo zond count '*:mod:ext4' --sort time --top 10 --interval 1
sudo zond count 'vfs_*' -- make
sudo zond count 'vfs_read if duration > 1ms' -p 917)"};
  }

  void declare(Options& options) override {
    capture_.declare_probes(options);
    options.flag("--per-cpu", count_.per_cpu, "A table for each CPU");
    options.value("--sort", "KEY", count_.order, order_value,
                  "hits (the default), time, self, avg, variance, min, p50, p99, max or name");
    options.value("--top", "N", count_.top, positive_value, "Only the first N rows of each table");
    options.value("--interval", "TIME", count_.interval_ns, interval_value,
                  "Show each interval's counts as it ends; a terminal is redrawn");
    using enum CountQuestion::Method;
    for (const auto& [name, method] : {std::pair("graph", graph), {"probes", probes}, {"profiler", profiler}}) {
      capture_.other_engines.emplace_back(name, [this, chosen = method] {
        count_.method = chosen;
        capture_.question.engine = EngineChoice::tracefs;
      });
    }
    capture_.help_for_other_engines =
        "; or of tracefs, graph (function_graph), probes (kprobe pairs) or profiler (the kernel's own)";
    capture_.declare(options);
  }

  Command command(const Invocation& invocation) override { return capture_.settings(count_, invocation); }

 private:
  CountQuestion count_;
};

}  // namespace

std::unique_ptr<Verb> make_count_verb() { return std::make_unique<CountVerb>(); }

}  // namespace zond
