#include "cli/several_targets.h"
#include "cli/verbs.h"
#include "output/output.h"
#include "plan/sharing.h"
#include "target/survey.h"

namespace zond {
namespace {

class CleanVerb : public Verb {
 public:
  Description describe() const override { return {"clean", "Remove what a killed zond left", "sudo zond clean"}; }

  void declare(Options& options) override { target_.declare(options); }

  int run(const Invocation& invocation) override {
    if (target_.are_several()) return run_again_for_each(target_, Format::text, [&] { return run(invocation); });
    const auto transport = target_.transport();
    Agent agent(*transport, invocation.command_line);
    require_tracing(agent, invocation.command_line);
    const auto locked = agent.call<wire::Locked>(wire::Lock{});
    for (const wire::OtherCapture& swept : locked.swept) tell_user("removed what was left by " + zond::describe(swept));
    for (const wire::OtherCapture& other : locked.others) {
      if (other.is_running) tell_user("left alone, because it is running: " + zond::describe(other));
    }
    for (const std::string& left : locked.left) tell_user(left);
    if (locked.swept.empty() && locked.left.empty()) tell_user("nothing to clean");
    return locked.left.empty() ? 0 : 1;
  }

 private:
  TargetOptions target_;
};

}  // namespace

std::unique_ptr<Verb> make_clean_verb() { return std::make_unique<CleanVerb>(); }

}  // namespace zond
