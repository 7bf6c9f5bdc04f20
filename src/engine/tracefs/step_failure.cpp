#include "engine/tracefs/step_failure.h"

#include "engine/engine.h"
#include "engine/perf/perf.h"
#include "engine/tracefs/events/dynamic_probes.h"

namespace zond {
namespace {

using Purpose = PlannedStep::Purpose;

// An entry of error_log:
//   [ 12.3] trace_kprobe: error: Invalid register name
//     Command: p:group/event vfs_read x=%foo
//                                       ^
struct LoggedError {
  std::string reason;
  std::string command;
  size_t offset = 0;
};

LoggedError parse_logged_error(std::string_view entry) {
  constexpr std::string_view kMarker = "error: ";
  constexpr std::string_view kCommand = "  Command: ";
  const std::vector<std::string_view> lines = split(entry, '\n');
  if (lines.size() < 3 || !contains(lines[0], kMarker) || !lines[1].starts_with(kCommand)) return {};
  const size_t caret = lines[2].find('^');
  return {std::string(lines[0].substr(lines[0].find(kMarker) + kMarker.size())),
          std::string(lines[1].substr(kCommand.size())),
          caret == std::string_view::npos || caret < kCommand.size() ? 0 : caret - kCommand.size()};
}

// Where in the user's text the kernel's caret belongs: in the value that it stands under, else at the place.
size_t offset_in_typed(const DynamicProbe& probe, const LoggedError& logged) {
  const std::string& typed = probe.event.typed;
  const size_t place = typed.starts_with("p:") || typed.starts_with("r:") ? typed.find(' ') + 1 : 0;
  for (const FetchArgument& argument : probe.arguments) {
    const std::string fetched = definition_of(argument);
    const size_t name = logged.command.find(" " + argument.name + "=" + fetched);
    const size_t word = argument.typed.empty() ? typed.npos : typed.find(" " + argument.typed);
    if (name == logged.command.npos || word == typed.npos) continue;
    const size_t definition = name + argument.name.size() + 2;
    if (logged.offset <= name || logged.offset > definition + fetched.size()) continue;
    const size_t in_word = argument.typed.find(fetched);
    if (logged.offset < definition || in_word == typed.npos) return word + 1;
    return word + 1 + in_word + (logged.offset - definition);
  }
  return place;
}

Error explain_probe(const DynamicProbe& probe, const wire::StepFailure& failure) {
  const std::string start = "the kernel refused the probe '" + probe.event.typed + "': ";
  if (failure.error == EPERM) return Error(start + describe_errno(failure.error), kLockdownHint);
  const LoggedError logged = parse_logged_error(failure.kernel_log);
  const std::string reason = logged.reason.empty() ? describe_errno(failure.error) : logged.reason;
  std::string hint = point_at(probe.event.typed, offset_in_typed(probe, logged));
  const bool says_nothing = logged.reason.empty() || logged.reason == "Failed to register probe event";
  if (says_nothing && failure.error == EINVAL && !probe.refusal_hint.empty()) hint += "\n" + probe.refusal_hint;
  return Error(start + reason, hint, kProbeSubject);
}

}  // namespace

Error explain_failure(const Plan& plan, const wire::StepFailure& failure) {
  const PlannedStep& planned = plan.steps.at(failure.index);
  const Action& action = planned.step.apply;
  if (planned.purpose == Purpose::probe) return explain_probe(plan.selection.dynamic_probes[planned.probe], failure);
  if (action.op == Action::Op::watch) return explain_watchpoint_failure(action.path, failure.error);
  if (planned.purpose == Purpose::named_tracer && failure.error == EBUSY) {
    return Error("the kernel refused the " + action.text + " tracer: it, or one that it excludes, is running already",
                 "`zond doctor` shows who else is tracing");
  }
  if (planned.purpose == Purpose::ring_trigger) {
    return Error("the kernel refused the trigger for --until: " + describe_errno(failure.error),
                 "it was `" + action.text + "`; the kernel tests only numbers and strings as they are fetched");
  }
  if (planned.purpose == Purpose::process && failure.error == ESRCH)
    return Error("process " + action.text + " ended before the capture began", "", "--pid");
  if (planned.purpose == Purpose::buffer_size && failure.error == ENOMEM)
    return Error("the kernel has no memory for a buffer of " + action.text + " KiB for each CPU", "give a smaller -b");
  if (action.op == Action::Op::expect_lines && failure.error == ESTALE)
    return Error("the kernel's list of functions changed during set-up", "a module was loaded or unloaded: try again");
  std::string what = describe(planned.step);
  if (what.size() > 200) what = "write to " + action.path;
  return Error(
      "set-up failed at `" + what + "`: " + describe_errno(failure.error),
      failure.error == EPERM ? kLockdownHint : "`zond doctor` shows what this kernel can do, and who else is tracing");
}

bool learn_from_failure(const Plan& plan, const wire::StepFailure& failure, Setbacks& setbacks) {
  const Purpose purpose = plan.steps.at(failure.index).purpose;
  if (purpose == Purpose::numbered_filter && failure.error == EINVAL) {
    setbacks.filter_needs_names = true;
    return true;
  }
  if (purpose == Purpose::trigger || (purpose == Purpose::probe && plan.choice.could_be_graph)) {
    setbacks.triggers_refused = "the kernel refused the hist trigger: " + describe_errno(failure.error);
    return true;
  }
  if (purpose == Purpose::named_tracer && failure.error == EINVAL) {
    setbacks.tracer_needs_top_level = true;
    return true;
  }
  if (purpose == Purpose::graph_tracer && setbacks.graph_refused.empty()) {
    setbacks.graph_refused = failure.error == EBUSY && plan.choice.on_top_level
                                 ? "someone is reading the top-level buffer, which function_graph needs on this kernel"
                                 : "the kernel refused function_graph: " + describe_errno(failure.error);
    return true;
  }
  return false;
}

void drop_refused_probes(Plan& plan, const std::vector<wire::StepFailure>& failures, const Tell& tell) {
  auto& probes = plan.selection.dynamic_probes;
  std::set<uint32_t> refused_calls;
  std::vector<const wire::StepFailure*> refusals;
  for (const wire::StepFailure& failure : failures) {
    const PlannedStep& planned = plan.steps[failure.index];
    if (planned.purpose != PlannedStep::Purpose::probe) continue;
    if (probes[planned.probe].event.role == ProbeEvent::Role::context) continue;  // Its values then show as unknown.
    if (refused_calls.insert(probes[planned.probe].event.call).second) refusals.push_back(&failure);
  }
  const auto is_refused = [&](const DynamicProbe& probe) { return refused_calls.contains(probe.event.call); };
  const auto probe_of = [&](const wire::StepFailure* failure) { return probes[plan.steps[failure->index].probe]; };
  for (const wire::StepFailure* refusal : refusals) {
    const std::string typed = probe_of(refusal).event.typed;
    const auto survives = [&](const DynamicProbe& probe) { return probe.event.typed == typed && !is_refused(probe); };
    if (std::ranges::none_of(probes, survives)) throw explain_failure(plan, *refusal);
  }
  if (refusals.empty()) return;
  tell({"skipped " + count_of(refusals.size(), "function") + " that the kernel refused to probe, such as " +
        probe_of(refusals.front()).event.name});
  std::erase_if(probes, is_refused);
  std::erase_if(plan.selection.static_events, [&](const StaticEvent& known) {
    return known.event.role == ProbeEvent::Role::exit && refused_calls.contains(known.event.call);
  });
}

}  // namespace zond
