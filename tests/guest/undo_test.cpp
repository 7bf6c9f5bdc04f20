#include <csignal>

#include "base/strings.h"
#include "engine/survey.h"
#include "engine/tracefs/plan.h"
#include "guest/support/guest_test.h"

namespace zond {
namespace {

using testing::HasSubstr;

// Leaving nothing. The fixture compares all of tracefs once more after each test.
class Undo : public GuestTest {
 protected:
  // It has a tracer, probes and a pid filter, and on 6.1 it borrows the top level.
  static Words busy_capture() { return {"count", "--engine", "tracefs", "icmp*", "vfs_write $retval", "-p", "1"}; }

  static pid_t agent_of(const Process& zond) { return children_of(zond.pid()).at(0); }

  static void kill_both(Process& zond) {
    const pid_t agent = agent_of(zond);
    zond.signal(SIGSTOP);
    ::kill(agent, SIGKILL);
    zond.signal(SIGKILL);
    zond.finish();
    wait_until("the agent's death", [&] { return ::kill(agent, 0) != 0; });
  }
};

TEST_F(Undo, AfterEachSignal) {
  SAME_ON_ALL_KERNELS();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const auto capture = start_zond(busy_capture());
    capture->signal(signal);
    const Outcome outcome = capture->finish();
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("Function"));
    EXPECT_EQ(changes(), "") << "after signal " << signal;
  }
}

TEST_F(Undo, WhenTheReaderGoes) {
  SAME_ON_ALL_KERNELS();
  const Process pinger({"ping", "-qi0.1", "127.0.0.1"});
  EXPECT_THAT(shell("set -o pipefail; " + built("zond") + " trace 'p:out icmp_out_count' | head -n 1"),
              HasSubstr("out: ("));
  // Here zond has nothing to write, and must notice all the same.
  shell("set -o pipefail; " + built("zond") + " count __x64_sys_getppid | true");
}

TEST_F(Undo, WhenZondIsKilled) {
  ON_OLDEST_AND_NEWEST();
  const auto capture = start_zond(busy_capture());
  const pid_t agent = agent_of(*capture);
  ASSERT_NE(changes(), "");
  ::kill(-capture->pid(), SIGKILL);
  wait_until("the agent's end", [&] { return ::kill(agent, 0) != 0; });
}

TEST_F(Undo, WhenTheAgentIsKilled) {
  DIFFERS_ONLY_BY(Feature::graph_in_instances);
  const auto capture = start_zond(busy_capture());
  ::kill(agent_of(*capture), SIGKILL);
  const Outcome outcome = capture->finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("zond-agent ended unexpectedly"));
}

TEST_F(Undo, ByCleanOrTheNextRunWhenBothAreKilled) {
  DIFFERS_ONLY_BY(Feature::graph_in_instances);
  kill_both(*start_zond(busy_capture()));
  EXPECT_NE(changes(), "");
  EXPECT_EQ(zond({"doctor", "--json"}).only("check", "leftovers")["ok"], false);
  EXPECT_THAT(zond({"clean"}).err, HasSubstr("removed what was left"));
  EXPECT_EQ(changes(), "");

  kill_both(*start_zond(busy_capture()));
  const Outcome next =
      zond({"count", "--json", "--engine", "graph", "__x64_sys_getppid", "--", workload("calls"), "getppid=5"});
  EXPECT_THAT(next.err, HasSubstr("removed what an earlier zond left"));
  EXPECT_EQ(next.only("count")["hits"], 5);
}

TEST_F(Undo, OfTheProfilerWhenBothAreKilled) {
  REQUIRES(Feature::profiler);
  kill_both(*start_zond({"count", "vfs_*", "--engine", "profiler"}));
  EXPECT_EQ(tracefs_read("function_profile_enabled"), "1");
  zond({"clean"});
}

TEST_F(Undo, WhenInterruptedDuringSetUp) {
  SAME_ON_ALL_KERNELS();
  Process capture({built("zond"), "trace", "--returns", "tcp_*"});
  wait_until("the first probes", [] { return !tracefs_read("dynamic_events").empty(); });
  const Outcome outcome = capture.interrupt();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("interrupted before the capture began"));
}

TEST_F(Undo, AfterAFailureAtAnyStep) {
  DIFFERS_ONLY_BY(Feature::graph_in_instances);
  LocalTransport transport(built("zond-agent"));
  Agent agent(transport, "a test");
  Kernel kernel;
  survey_symbols(agent, kernel);
  survey_state(agent, kernel, true);
  const auto fail_from = [&](const Question& question, const std::string& first_path) {
    const Plan plan =
        make_plan(resolve(question, kernel), question, kernel, {agent.welcome().session, {agent.welcome().pid}});
    wire::Apply apply;
    bool has_begun = first_path.empty();
    for (const PlannedStep& planned : plan.steps) {
      apply.steps.push_back(planned.step);
      apply.steps.back().apply = {Action::Op::write, "no/such/file", "1"};
      if (has_begun) {
        EXPECT_EQ(agent.call<wire::Applied>(apply).failures.size(), 1U);
        EXPECT_THAT(agent.call<wire::Undone>(wire::Undo{}).left, testing::IsEmpty());
        ASSERT_EQ(changes(), "") << "after a failure at: " << describe(planned.step.apply);
      }
      apply.steps.back() = planned.step;
      has_begun = has_begun || planned.step.apply.path == first_path;
    }
    EXPECT_TRUE(has_begun);
  };
  fail_from({.verb = CountQuestion(),
             .probes = {Probe::parse("icmp_rcv"), Probe::parse("p:mine vfs_write")},
             .scope = {.processes = {1}}},
            "");
  fail_from({GraphQuestion(), {Probe::parse("icmp_rcv")}}, "set_graph_function");
}

TEST_F(Undo, IsNotNeededAfterADryRun) {
  SAME_ON_ALL_KERNELS();
  const std::string steps = zond({"graph", "icmp_rcv", "--dry-run", "--", "touch", "/run/ran"}).out;
  EXPECT_THAT(steps,
              testing::ContainsRegex("echo icmp_rcv > set_graph_function\n.*# To undo:.*echo > set_graph_function\n"));
  EXPECT_NE(::access("/run/ran", F_OK), 0);
}

}  // namespace
}  // namespace zond
