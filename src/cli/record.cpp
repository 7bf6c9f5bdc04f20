#include "analysis/hits/hit_assembler.h"
#include "base/error.h"
#include "cli/flight_recorder.h"
#include "cli/run_capture.h"
#include "cli/verbs.h"
#include "recording/recorder.h"

namespace zond {
namespace {

// Prints nothing. It follows the hits only so that probes without any can be named.
class SilentView : public View, private HitSink {
 public:
  explicit SilentView(const ViewContext& context) : assembler_(context.info, context.request.scope.cpus, *this) {}

  EventSink& sink() override { return assembler_; }
  bool prints_as_it_goes() const override { return false; }
  uint64_t event_count() const override { return assembler_.record_count(); }
  std::set<std::string> what_was_hit() const override { return assembler_.what_was_hit(); }

 private:
  void on_hit(const Hit& /*hit*/) override {}

  HitAssembler assembler_;
};

class RecordVerb : public Verb {
 public:
  Description describe() const override {
    return {"record", "Save the hits in a trace.dat, and print nothing", R"(
sudo zond record 'sched:*' 'irq:*' -o sched.dat -d 10
sudo zond record --graph vfs_read -o read.dat -- cat big.iso
sudo zond record 'sched:*' --ring 8M --until 'vfs_read $retval if ret == -5' -o crash.dat
zond record --finish killed.dat)",
            true};
  }

  void declare(Options& options) override {
    options.positionals("PROBE", capture_.probes, "WHERE [VALUE...] [if CONDITION], each as one word");
    options.flag("--graph", is_graph_, "Save call graphs, with the probes as roots");
    options.flag("--off-cpu", capture_.request.off_cpu, "With --graph, also save what `graph --off-cpu` needs");
    options.flag("--returns", capture_.request.returns, "Add each return, with its value and the call's duration");
    options.value(
        "--finish", "FILE", [&](auto& text) { unfinished_ = text; },
        "Make a trace.dat of what a killed capture left, in its place or at -o");
    capture_.save.declare(options, "-o,--output,--save", "Where to save: trace.dat by default");
    capture_.declare_text(options);
    flight_recorder_.declare(options);
    capture_.declare(options, false);
  }

  int run(const Invocation& invocation) override {
    if (!unfinished_.empty()) return finish(invocation);
    if (capture_.request.off_cpu && !is_graph_) throw UsageError("--off-cpu goes with --graph");
    if (capture_.request.returns && is_graph_) throw UsageError("--graph saves every return, so it takes no --returns");
    if (is_graph_) capture_.request.question = Request::Question::graph;
    if (capture_.save.path.empty()) capture_.save.path = "trace.dat";
    if (flight_recorder_.is_wanted()) return flight_recorder_.run(capture_, invocation);
    return run_capture(capture_, invocation,
                       [](const ViewContext& context) { return std::make_unique<SilentView>(context); });
  }

 private:
  int finish(const Invocation& invocation) const {
    if (!capture_.probes.empty() || !invocation.command.empty())
      throw UsageError("--finish captures nothing, so it takes no probes");
    const std::string& destination = capture_.save.path.empty() ? unfinished_ : capture_.save.path;
    const std::string damage = finish_recording(unfinished_, destination, capture_.save.version);
    tell_user(destination + " is now a trace.dat",
              damage.empty() ? "" : "its last piece was incomplete, and is left out: " + damage);
    return 0;
  }

  CaptureOptions capture_;
  FlightRecorder flight_recorder_;
  std::string unfinished_;
  bool is_graph_ = false;
};

}  // namespace

std::unique_ptr<Verb> make_record_verb() { return std::make_unique<RecordVerb>(); }

}  // namespace zond
