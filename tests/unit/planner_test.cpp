#include <gmock/gmock.h>

#include "base/strings.h"
#include "engine/tracefs/plan.h"
#include "engine/tracefs/sharing.h"
#include "engine/tracefs/step_failure.h"
#include "unit/support/described_kernel.h"

namespace zond {
namespace {

class Planner : public testing::Test {
 protected:
  Plan plan(const VerbQuestion& verb, const std::vector<std::string>& probes) {
    question.verb = verb;
    question.probes.clear();
    for (const std::string& probe : probes) question.probes.push_back(Probe::parse(probe));
    return make_plan(resolve(question, kernel), question, kernel, {"zond_1", {10, 11}}, setbacks);
  }

  std::string steps(const VerbQuestion& verb, const std::vector<std::string>& probes) {
    std::string text;
    for (const PlannedStep& planned : plan(verb, probes).steps) text += describe(planned.step.apply) + "\n";
    return text;
  }

  std::string refusal(const VerbQuestion& verb, const std::vector<std::string>& probes) {
    try {
      plan(verb, probes);
    } catch (const Error& error) {
      return error.what() + ("\n" + error.hint());
    }
    return "accepted";
  }

  static auto has(const std::string& text) { return testing::HasSubstr(text); }
  static auto lacks(const std::string& text) { return testing::Not(has(text)); }

  Kernel kernel = described_kernel("6.12");
  Question question;
  Setbacks setbacks;
};

TEST_F(Planner, CountsInItsOwnInstanceByLineNumbersAndChecksTheFilterFirst) {
  EXPECT_THAT(steps(CountQuestion(), {"vfs_read", "__x64_sys_getppi?"}),
              testing::EndsWith("echo '1 5' > instances/zond_1/set_ftrace_filter\n"
                                "check that instances/zond_1/set_ftrace_filter lists just the 2 names\n"
                                "echo function_graph > instances/zond_1/current_tracer\n"));
}

TEST_F(Planner, UndoesEveryChangeOutsideItsOwnInstances) {
  question.scope.processes = {917};
  for (const char* name : {"6.1", "6.12", "full"}) {
    kernel = described_kernel(name);
    for (const Plan& made :
         {plan(CountQuestion(), {"icmp*", "p:mine vfs_read"}), plan(GraphQuestion(), {"icmp_rcv"})}) {
      for (const PlannedStep& planned : made.steps) {
        const Action& action = planned.step.apply;
        const bool changes_nothing = action.op == Action::Op::claim || action.op == Action::Op::expect_lines;
        const bool is_inside = action.path.starts_with("instances/zond_1") && action.op != Action::Op::make_directory;
        EXPECT_TRUE(changes_nothing || is_inside || !planned.step.undo.empty()) << name << ": " << describe(action);
      }
    }
  }
}

TEST_F(Planner, HasTheKernelCountAFewFunctionsUnlessThatWasRefused) {
  EXPECT_THAT(steps(CountQuestion(), {"vfs_read"}),
              testing::AllOf(has("hist:keys=common_cpu"), has("vfs_read_return/enable")));
  setbacks.triggers_refused = "no";
  EXPECT_THAT(steps(CountQuestion(), {"vfs_read"}), testing::AllOf(lacks("hist:"), has("function_graph")));
}

TEST_F(Planner, NeverGivesTheTopLevelItsTinyBootSizeBack) {
  kernel = described_kernel("6.1");
  ASSERT_EQ(kernel.files.text("buffer_size_kb"), "7 (expanded: 1408)");
  std::vector<Action> undo;
  for (const PlannedStep& planned : plan(CountQuestion(), {"icmp_rc?"}).steps) {
    if (planned.step.apply.path == "buffer_size_kb") undo = planned.step.undo;
  }
  EXPECT_THAT(undo, testing::ElementsAre(Action{Action::Op::write, "buffer_size_kb", "1408"}));
}

TEST_F(Planner, FallsBackOnProbePairsForEachSignOfABusyTopLevel) {
  for (const auto& [path, content] : {std::pair{"current_tracer", "function"},
                                      {"set_event", "sched:sched_switch"},
                                      {"set_ftrace_filter", "vfs_read"},
                                      {"set_ftrace_pid", "12"},
                                      {"per_cpu/cpu1/stats", "entries: 3"},
                                      {"tracing_thresh", "100"}}) {
    kernel = described_kernel("6.1");
    kernel.files.set(path, content);
    EXPECT_THAT(
        steps(CountQuestion(), {"icmp_rcv"}),
        testing::AllOf(has("'r4096:zond_1/icmp_rcv_return icmp_rcv' >> dynamic_events"), lacks("function_graph")))
        << path;
    EXPECT_THAT(refusal(GraphQuestion(), {"icmp_rcv"}), has("--take-over")) << path;
  }
}

TEST_F(Planner, KeepsAWorstCaseByTheTopLevelsClock) {
  kernel = described_kernel("full");
  kernel.files.set("trace_clock", "local [global] counter mono");
  EXPECT_THAT(steps(TracerQuestion{"irqsoff"}, {}), has("echo global > instances/zond_1/trace_clock"));
  kernel.files.set("trace_clock", "local global [counter] mono");
  EXPECT_THAT(refusal(TracerQuestion{"irqsoff"}, {}), has("counter does not count nanoseconds"));
}

TEST_F(Planner, SetsRootsOnlyWhenNobodyElseGraphs) {
  EXPECT_THAT(steps(GraphQuestion(), {"icmp_r*", "finish_task_switch"}),
              has("echo 'finish_task_switch.isra.0 icmp_r*' > set_graph_function"));
  kernel.files.set("instances/theirs/current_tracer", "function_graph");
  EXPECT_THAT(steps(GraphQuestion(), {"icmp_rcv"}), lacks("set_graph_function"));
  kernel.other_captures = {{.pid = 7, .label = "zond graph f", .claims = {kGraphRootsClaim}, .is_running = true}};
  question.consent.take_over = true;
  EXPECT_THAT(refusal(GraphQuestion(), {"icmp_rcv"}), has("pid 7: zond graph f"));
}

TEST_F(Planner, SetsTheOptionsThatAnInstanceWouldInheritWrongly) {
  kernel.files.set("trace_options", "nooverwrite\nstacktrace\nuserstacktrace\n");
  EXPECT_THAT(steps(TraceQuestion(), {"vfs_read"}),
              testing::AllOf(has("echo 1 > instances/zond_1/options/overwrite"),
                             has("echo 0 > instances/zond_1/options/stacktrace"),
                             has("echo 0 > instances/zond_1/options/userstacktrace")));
}

TEST_F(Planner, GivesTheKernelAConditionOnlyWhereNothingIsPaired) {
  question.scope.command_only = true;
  EXPECT_THAT(steps(TraceQuestion(), {"vfs_read n=%dx if n == 1"}),
              has("echo 'n == 1' > instances/zond_1/events/zond_1/vfs_read/filter"));
  EXPECT_THAT(steps(TraceQuestion(), {"vfs_read n=%dx $retval if n == 1"}), lacks("/filter"));
}

TEST_F(Planner, NarrowsCpusInTheKernelUnlessCallsMayMove) {
  question.scope.cpus = {1};
  EXPECT_THAT(steps(TraceQuestion(), {"vfs_read"}), has("echo 2 > instances/zond_1/tracing_cpumask"));
  EXPECT_THAT(steps(CountQuestion(), {"vfs_read"}), lacks("tracing_cpumask"));
  question.scope.cpus = {2};
  EXPECT_THAT(refusal(CountQuestion(), {"vfs_read"}), has("CPU 2 is not online"));
}

TEST_F(Planner, ProbesAFunctionOnceHoweverItIsNamed) {
  const CountQuestion count{CountQuestion::Method::probes};
  EXPECT_EQ(plan(count, {"icmp_rc*", "icmp_rcv"}).selection.dynamic_probes.size(), 2U);
  EXPECT_EQ(plan(count, {"*_sys_getppid"}).selection.dynamic_probes.size(), 2U) << "three aliases";
  EXPECT_EQ(plan(count, {"m_start"}).selection.dynamic_probes.size(), 6U) << "three static functions";
}

TEST_F(Planner, RefusesWhatCannotWork) {
  EXPECT_THAT(refusal(TraceQuestion(), {"vfs_read len=%dx if lenn == 1"}), has("did you mean len?"));
  EXPECT_THAT(refusal(TraceQuestion(), {"*:mod:ext5"}), has("no module 'ext5' is loaded"));
  EXPECT_THAT(refusal(TraceQuestion(), {"icmp_out_count+0x1000"}), has("bytes long"));
  EXPECT_THAT(refusal(TraceQuestion(), {"icmp_protocol"}), has("not the start of a function"));
  EXPECT_THAT(refusal(GraphQuestion(), {"vfs_read count=$arg3"}), has("graph takes functions with $args and $retval"));
  question.filter = "nothing == 1";
  EXPECT_THAT(refusal(TraceQuestion(), {"vfs_read"}), has("no probe has the fields"));
  question = {.limits = {.buffer_bytes = uint64_t{1} << 40}};
  EXPECT_THAT(refusal(TraceQuestion(), {"vfs_read"}), has("over half of the free memory"));
}

TEST_F(Planner, NamesTheOptionThatAKernelLacks) {
  kernel.files.set("available_tracers", "nop");
  EXPECT_THAT(refusal(GraphQuestion(), {"vfs_read"}), has("CONFIG_FUNCTION_GRAPH_TRACER"));
  EXPECT_THAT(steps(TraceQuestion(), {"vfs_read"}), has("p:zond_1/vfs_read vfs_read"));
  kernel.files.add({{{"kprobe_events", ENOENT}}});
  EXPECT_THAT(refusal(TraceQuestion(), {"vfs_read"}), has("CONFIG_KPROBE_EVENTS"));
}

TEST_F(Planner, UsesNamesWhereTheFilterTakesNoNumbers) {
  const Plan first = plan(TraceQuestion(), {"ovl_open"});
  const auto filter = std::find_if(first.steps.begin(), first.steps.end(), [](const PlannedStep& planned) {
    return planned.purpose == PlannedStep::Purpose::numbered_filter;
  });
  ASSERT_TRUE(learn_from_failure(first, {static_cast<uint32_t>(filter - first.steps.begin()), EINVAL}, setbacks));
  EXPECT_THAT(steps(TraceQuestion(), {"ovl_open"}),
              has("echo ovl_open:mod:overlay > instances/zond_1/set_ftrace_filter"));
}

}  // namespace
}  // namespace zond
