#include "analysis/hits/hit_assembler.h"
#include "analysis/hits/stack_joiner.h"
#include "base/error.h"
#include "cli/run_capture.h"
#include "cli/tracer_view.h"
#include "cli/verbs.h"
#include "output/hits/event_line.h"
#include "output/hits/parallel_hit_writer.h"

namespace zond {
namespace {

template <typename Writer>
class TraceView : public View {
 public:
  TraceView(const ViewContext& context, bool with_legend)
      : writer_(std::make_unique<Writer>(context.output, context.info)),
        joiner_(context.info, *writer_),
        assembler_(context.info, context.request.scope.cpus,
                   context.request.stack ? static_cast<HitSink&>(joiner_) : *writer_) {
    if (with_legend && context.output.format() == Format::text) context.output.text().put(line_legend());
  }

  ~TraceView() override { writer_.reset(); }  // Its threads use the assembler's sites.

  void catch_up() override { writer_->on_end(); }
  EventSink& sink() override { return assembler_; }
  uint64_t event_count() const override { return writer_->written(); }
  std::set<std::string> what_was_hit() const override { return assembler_.what_was_hit(); }

 private:
  std::unique_ptr<Writer> writer_;
  StackJoiner joiner_;
  HitAssembler assembler_;
};

class TraceVerb : public Verb {
 public:
  Description describe() const override {
    return {"trace", "What happened? A line for each hit", R"(
sudo zond trace 'icmp*' -d 4
sudo zond trace icmp_out_count --returns --stack -p 917
sudo zond trace 'do_sys_openat2 filename how->flags $retval' 'syscall:execve' -- make
sudo zond trace 'libc:read fd=%di len=%dx if len == 0x400' --user-stack -p 917
sudo zond trace watch:vm_swappiness --stack
sudo zond trace 'p:icmp_out_p icmp_out_count' 'r:icmp_out_r icmp_out_count' --header)",
            true};
  }

  void declare(Options& options) override {
    options.positionals("PROBE", capture_.probes, "WHERE [VALUE...] [if CONDITION], each as one word");
    options.flag("--returns", capture_.request.returns, "Add each return, with its value and the call's duration");
    options.flag("--header", header_, "Begin with a legend of the columns and flags");
    options.value(
        "--tracer", "NAME", [&](auto& text) { tracer_ = text; },
        "In place of probes, run a tracer that the kernel lists, such as wakeup_rt or blk, and print its trace at the "
        "end");
    options.flag("--functions", capture_.request.tracer_follows_functions,
                 "Have every function in a latency tracer's worst case");
    capture_.declare_text(options);
    capture_.declare(options);
  }

  int run(const Invocation& invocation) override {
    if (tracer_) {
      ask_for_tracer(capture_, *tracer_, "--tracer");
      return run_capture(capture_, invocation, make_tracer_view);
    }
    if (capture_.request.tracer_follows_functions) throw UsageError("--functions is for --tracer");
    return run_capture(capture_, invocation, [&](const ViewContext& context) -> std::unique_ptr<View> {
      if (context.recording != nullptr) return std::make_unique<TraceView<ParallelHitWriter>>(context, header_);
      return std::make_unique<TraceView<HitWriter>>(context, header_);
    });
  }

 private:
  CaptureOptions capture_;
  bool header_ = false;
  std::optional<std::string> tracer_;
};

}  // namespace

std::unique_ptr<Verb> make_trace_verb() { return std::make_unique<TraceVerb>(); }

}  // namespace zond
