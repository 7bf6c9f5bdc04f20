#include "cli/capture_options.h"

namespace zond {
namespace {

class GraphVerb final : public QuestionVerb {
 public:
  Description describe() const override {
    return {"graph", "What does it call, and where does its time go?", R"(
sudo zond graph icmp_rcv -d 4
sudo zond graph vfs_read --over 1ms --off-cpu -- cat big.iso
sudo zond graph do_sys_openat2 --summary --depth 4 --no-irqs -p 917
sudo zond graph ./app:handle --over 1ms -p 917
sudo zond graph './app:parse $args $retval' --include 'on_*' --kernel -- ./app)"};
  }

  void declare(Options& options) override {
    options.positionals("FUNCTION", capture_.probes,
                        "The roots: functions of the kernel or of a program, or globs, with $args and $retval");
    capture_.declare_reach(options, graph_.reach);
    options.flag("--no-irqs", graph_.hides_interrupts, "Leave out interrupts that land inside a call");
    options.value("--over", "TIME", graph_.over_ns, threshold_value,
                  "Keep only calls that took at least this long: 1ms");
    options.flag("--off-cpu", graph_.off_cpu, "Show how much of each call was spent off the CPU");
    options.flag("--summary", graph_.is_summary, "Merge all calls into one tree, with hits, total and self time");
    options.flag("--task", graph_.shows_task, "Add a column for the task");
    options.flag("--time", graph_.shows_time, "Add a column for the time");
    capture_.declare_text(options);
    capture_.declare(options);
  }

  Command command(const Invocation& invocation) override { return capture_.settings(graph_, invocation); }

 private:
  GraphQuestion graph_;
};

}  // namespace

std::unique_ptr<Verb> make_graph_verb() { return std::make_unique<GraphVerb>(); }

}  // namespace zond
