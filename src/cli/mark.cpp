#include <zond/marker.h>

#include <cerrno>

#include "base/strings.h"
#include "cli/target_options.h"
#include "cli/verbs.h"
#include "output/output.h"
#include "target/survey.h"

namespace zond {
namespace {

std::string cut_to_a_mark(std::string text) {
  if (text.size() <= ZOND_MARK_LIMIT) return text;
  tell_user("the text is cut: a mark has at most " + count_of(ZOND_MARK_LIMIT, "byte"));
  size_t length = ZOND_MARK_LIMIT - std::string_view(ZOND_MARK_CUT).size();
  while (length > 0 && (text[length] & 0xc0) == 0x80) --length;
  return text.substr(0, length) + ZOND_MARK_CUT;
}

// Each capture has an instance NAME_tasks. Its events go to the instance NAME, or else to the top level.
std::vector<std::string> buffers_of_running_captures(Agent& agent) {
  const Agent::Ticket lock = agent.post(wire::Lock{.sweep = false});
  const Files files = agent.read({{"instances/zond_*", wire::FileQuery::Kind::exists}});
  std::vector<std::string> buffers;
  for (const wire::OtherCapture& capture : agent.reply_to<wire::Locked>(lock).others) {
    const std::string instance = "instances/" + capture.session;
    if (capture.is_running && files.has(instance + "_tasks"))
      buffers.push_back(files.has(instance) ? instance + "/" : "");
  }
  return buffers;
}

class MarkVerb : public Verb {
 public:
  Description describe() const override {
    return {"mark", "Put a note into the running captures", R"(
sudo zond mark 'plugging the cable in'
sudo zond mark --start 'the part that matters')"};
  }

  void declare(Options& options) override {
    options.positionals("TEXT", words_, "The note");
    options.flag("--start", starts_, "First switch their recording on, as after --paused");
    options.flag("--stop", stops_, "Then switch their recording off");
    target_.declare(options);
  }

  int run(const Invocation& invocation) override {
    const std::string text = cut_to_a_mark(join(words_, " "));
    if (text.empty() && !starts_ && !stops_) throw UsageError("expected the text of the mark");
    const auto transport = target_.transport();
    Agent agent(*transport, invocation.command_line);
    require_tracing(agent, invocation.command_line);

    wire::Apply apply;
    const auto add = [&](const std::string& path, const std::string& value) {
      apply.steps.push_back({.apply = {Action::Op::append, path, value}, .is_optional = true});
    };
    for (const std::string& buffer : buffers_of_running_captures(agent)) {
      if (starts_) add(buffer + "tracing_on", "1");
      if (!text.empty()) add(buffer + "trace_marker", text);
      if (stops_) add(buffer + "tracing_on", "0");
    }
    if (apply.steps.empty()) tell_user("no capture is running, so the mark went nowhere");
    for (const wire::StepFailure& failure : agent.call<wire::Applied>(apply).failures) {
      // A capture that takes no marks gives EINVAL, and one that has just ended ENOENT.
      if (failure.error == EBADF) tell_user("a capture missed the mark: it is paused, or narrowed to other CPUs");
    }
    return 0;
  }

 private:
  std::vector<std::string> words_;
  bool starts_ = false;
  bool stops_ = false;
  TargetOptions target_;
};

}  // namespace

std::unique_ptr<Verb> make_mark_verb() { return std::make_unique<MarkVerb>(); }

}  // namespace zond
