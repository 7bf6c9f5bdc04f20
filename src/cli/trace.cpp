#include "cli/capture_options.h"

namespace zond {
namespace {

class TraceVerb final : public QuestionVerb {
 public:
  Description describe() const override {
    return {"trace", "What happened? A line for each hit", R"(
sudo zond trace 'icmp*' -d 4
sudo zond trace icmp_out_count --returns --stack -p 917
sudo zond trace 'do_sys_openat2 filename how->flags $retval' 'syscall:execve' -- make
sudo zond trace 'libc:read fd=%di len=%dx if len == 0x400' --user-stack -p 917
sudo zond trace 'syscall:*' --decode -- curl localhost
sudo zond trace 'syscall:openat fd=$retval if fd >= 0 until syscall:close on fd' --open -p 917
sudo zond trace watch:vm_swappiness --stack
sudo zond trace 'p:icmp_out_p icmp_out_count' 'r:icmp_out_r icmp_out_count' --header)"};
  }

  void declare(Options& options) override {
    capture_.declare_probes(options);
    options.flag("--returns", trace_.returns, "Add each return, with its value and the call's duration");
    options.flag("--header", trace_.has_legend, "Begin with a legend of the columns and flags");
    options.value(
        "--tracer", "NAME", tracer_, text_value,
        "In place of probes, run a tracer that the kernel lists, such as wakeup_rt or blk, and print its trace at the "
        "end");
    options.flag("--functions", follows_functions_, "Have every function in a latency tracer's worst case");
    capture_.declare_text(options);
    capture_.declare(options);
  }

  Command command(const Invocation& invocation) override {
    if (!tracer_ && follows_functions_) throw UsageError("--functions is for --tracer");
    if (!tracer_) return capture_.settings(trace_, invocation);
    if (!is_identifier(*tracer_))
      throw UsageError("expected the name of a tracer, such as wakeup_rt, not '" + *tracer_ + "'");
    capture_.check_for_tracer("--tracer", trace_.returns);
    return capture_.settings(TracerQuestion{*tracer_, follows_functions_}, invocation);
  }

 private:
  TraceQuestion trace_;
  std::optional<std::string> tracer_;
  bool follows_functions_ = false;
};

}  // namespace

std::unique_ptr<Verb> make_trace_verb() { return std::make_unique<TraceVerb>(); }

}  // namespace zond
