#include "analysis/errors.h"
#include "base/error.h"
#include "base/interruption.h"
#include "base/strings.h"
#include "cli/run_capture.h"
#include "cli/several_targets.h"
#include "cli/verbs.h"
#include "output/error_origin_writer.h"
#include "plan/result_probes.h"

namespace zond {
namespace {

// What a capture without return values has shown: that calls fail, and where to look next time.
struct Lesson {
  std::string failure;
  std::vector<std::string> suspects;
};

ErrorOrigins::CanFail types_of(const Capture* capture) {
  return [capture](std::string_view name, std::string_view module) {
    return capture != nullptr ? can_return_error(capture->kernel(), name, module) : std::nullopt;
  };
}

class WhyView : public View, private EventSink {
 public:
  // `lesson` is null if this capture is to give the answer, whatever the kernel.
  WhyView(const ViewContext& context, bool stops_at_first, std::optional<Lesson>* lesson)
      : output_(context.output),
        capture_to_stop_(stops_at_first ? context.capture : nullptr),
        lesson_(context.capture != nullptr && !graph_has_results(context.capture->kernel()) ? lesson : nullptr),
        origins_(context.info, types_of(context.capture)) {}

  EventSink& sink() override { return *this; }
  bool prints_as_it_goes() const override { return false; }
  bool is_rehearsal() const override { return lesson_ != nullptr && lesson_->has_value(); }
  uint64_t event_count() const override { return origins_.record_count(); }
  std::set<std::string> what_was_hit() const override { return origins_.what_was_hit(); }

 private:
  void on_event(const Event& event) override { origins_.on_event(event); }
  void on_loss(const Loss& loss) override { origins_.on_loss(loss); }
  void on_task_change(const TaskChange& change) override { origins_.on_task_change(change); }
  void on_task_end(Tid tid) override { origins_.on_task_end(tid); }

  void on_time(uint64_t /*ts_ns*/) override {
    if (capture_to_stop_ != nullptr && origins_.has_origins())
      std::exchange(capture_to_stop_, nullptr)->agent().send(wire::Stop{});
  }

  void on_end() override {
    const std::vector<ErrorOrigin> origins = origins_.origins();
    const auto is_certain = [](const ErrorOrigin& origin) { return origin.is_certain; };
    const std::vector<std::string> suspects = origins_.suspects();
    if (lesson_ != nullptr && !suspects.empty()) {
      *lesson_ = {origins.front().probe + " failed with " + errno_symbol(origins.front().error_number), suspects};
      return;
    }
    write_error_origins(output_, origins);
    output_.flush();
    if (origins.empty() && origins_.calls() > 0) tell_user("none of " + count_of(origins_.calls(), "call") + " failed");
    if (origins_.calls() == 0 && origins_.record_count() > 0)
      tell_user("no call both began and returned a value in the trace",
                "`zond why PROBE --save FILE` records what is needed");
    if (!std::all_of(origins.begin(), origins.end(), is_certain)) {
      tell_user(
          "an answer is uncertain: where a function's type is not known, what a void one leaves behind can look like "
          "an error, and "
          "a callee without a return probe can hide one");
    }
    if (origins_.failures_left_out() > 0)
      tell_user("left out " + count_of(origins_.failures_left_out(), "failing call") + " of yet other origins");
  }

  Output& output_;
  Capture* capture_to_stop_;
  std::optional<Lesson>* lesson_;
  ErrorOrigins origins_;
};

class WhyVerb : public Verb {
 public:
  Description describe() const override {
    return {"why", "Which kernel function produced this error?", R"(
sudo zond why syscall:mount --rerun -- mount --move a b
sudo zond why syscall:connect -p 917
sudo zond why vfs_rename -d 10)",
            true};
  }

  void declare(Options& options) override {
    options.positionals("PROBE", capture_.probes, "System calls or kernel functions that fail");
    options.flag("--rerun", rerun_, "Run COMMAND a second time, if this kernel needs two failing calls");
    capture_.declare(options);
  }

  int run(const Invocation& invocation) override {
    Request& request = capture_.request;
    if (!request.filter.empty()) throw UsageError("why takes no --filter", "-p, -t and --comm narrow it");
    request.question = Request::Question::graph;
    request.follows_errors = true;
    // Each target has two captures of its own.
    if (capture_.target.are_several() && capture_.input.path.empty()) {
      capture_.settings(invocation);  // Wrong usage is reported once.
      return run_on_each_target(capture_.target, capture_.format.format(),
                                [&](const TargetOptions& one, auto& /*report*/) {
                                  capture_ = capture_.narrowed_to(one);
                                  return run(invocation);
                                });
    }
    const bool has_command = !invocation.command.empty();
    const bool stops_at_first = !has_command && capture_.duration_ns == 0;

    std::optional<Lesson> lesson;
    const int status = run_capture(capture_, invocation, [&](const ViewContext& context) {
      return std::make_unique<WhyView>(context, !has_command && (stops_at_first || is_learning(context)), &lesson);
    });
    if (!lesson) return status;
    const std::string situation = lesson->failure +
                                  ", and zond needs a second failing call to see why: this kernel's "
                                  "graph tracer has no return values (CONFIG_FUNCTION_GRAPH_RETVAL)";
    if (is_interrupted()) throw Error(situation, "it was interrupted before that");
    if (has_command && !rerun_) throw Error(situation, "add --rerun, if it is safe to run the command twice");

    tell_user(lesson->failure + "; putting return probes on its " + count_of(lesson->suspects.size(), "callee") +
              (has_command ? ", and running the command again" : " for the next failing call"));
    request.suspects = lesson->suspects;
    return run_capture(capture_, invocation, [&](const ViewContext& context) {
      return std::make_unique<WhyView>(context, stops_at_first, nullptr);
    });
  }

 private:
  static bool is_learning(const ViewContext& context) {
    return context.capture != nullptr && !graph_has_results(context.capture->kernel());
  }

  CaptureOptions capture_;
  bool rerun_ = false;
};

}  // namespace

std::unique_ptr<Verb> make_why_verb() { return std::make_unique<WhyVerb>(); }

}  // namespace zond
