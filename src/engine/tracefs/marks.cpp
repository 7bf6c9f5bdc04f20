#include "engine/tools.h"
#include "engine/tracefs/steps/steps.h"

namespace zond {

// Each capture has an instance NAME_tasks. Its events go to the instance NAME, or else to the top level.
MarkReceipt put_mark(Agent& agent, const Mark& mark) {
  const Agent::Ticket lock = agent.post(wire::Lock{.sweep = false});
  const Files files = agent.read({{"instances/zond_*", wire::FileQuery::Kind::exists}});
  MarkReceipt receipt;
  wire::Apply apply;
  for (const wire::OtherCapture& capture : agent.reply_to<wire::Locked>(lock).others) {
    const std::string instance = "instances/" + capture.session;
    if (!capture.is_running || !files.has(instance + "_tasks")) continue;
    ++receipt.captures;
    const auto add = [&](const char* file, const std::string& value) {
      apply.steps.push_back({append((files.has(instance) ? instance + "/" : "") + file, value), {}, true});
    };
    if (mark.starts) add("tracing_on", "1");
    if (!mark.text.empty()) add("trace_marker", mark.text);
    if (mark.stops) add("tracing_on", "0");
  }
  // A capture that takes no marks gives EINVAL, and one that has just ended ENOENT.
  receipt.missed = std::ranges::count(agent.call<wire::Applied>(apply).failures, EBADF, &wire::StepFailure::error);
  return receipt;
}

}  // namespace zond
