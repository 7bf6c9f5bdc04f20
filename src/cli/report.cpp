#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/describe_recording.h"
#include "cli/report_view.h"
#include "cli/run_recording.h"
#include "cli/verbs.h"

namespace zond {
namespace {

class ReportVerb : public Verb {
 public:
  Description describe() const override {
    return {"report", "Print a recording: a trace.dat, or ftrace text", R"(
zond report trace.dat
zond report trace.dat --info
zond report trace.dat --event sched_switch --filter 'prev_pid == 0' --from +1s --to +1.5s
adb shell cat /sys/kernel/tracing/trace | zond report - --comm surfaceflinger --json)"};
  }

  void declare(Options& options) override {
    options.positionals("FILE", files_, "The recording; - for stdin. By default stdin if it is a pipe, else trace.dat");
    options.flag("--info", is_info_, "Describe the recording, and count its events");
    options.value(
        "-i,--input", "FILE", [&](auto& text) { files_.push_back(text); }, "The same as FILE");
    options_.format.declare(options);
    options.group("What to print");
    options.value(
        "-e,--event", "GLOB", [&](auto& text) { options_.probes.push_back(text); },
        "Only these events or functions: sched_switch, 'irq:*', 'vfs_*'");
    options_.declare_narrowing(options);
    options_.input.declare_range(options);
  }

  int run(const Invocation& invocation) override {
    if (files_.size() > 1)
      throw UsageError("expected one file, not " + std::to_string(files_.size()), "--event chooses events");
    options_.input.path = !files_.empty() ? files_[0] : has_piped_input() ? "-" : "trace.dat";
    if (files_.empty() && options_.input.path != "-" && !file_exists(options_.input.path)) {
      throw UsageError("expected a file, since there is no trace.dat here");
    }
    if (is_info_) return describe_recording(options_.input.path, options_.format.format());
    options_.is_report = true;
    return run_recording(options_, invocation, make_report_view);
  }

 private:
  static bool has_piped_input() {
    struct stat status {};
    return ::fstat(STDIN_FILENO, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode));
  }

  std::vector<std::string> files_;
  CaptureOptions options_;
  bool is_info_ = false;
};

}  // namespace

std::unique_ptr<Verb> make_report_verb() { return std::make_unique<ReportVerb>(); }

}  // namespace zond
