#include "guest/support/guest_test.h"

namespace zond {
namespace {

using testing::HasSubstr;
using testing::Not;

class Bystander : public GuestTest {
 protected:
  static Words ten_calls() { return {"__x64_sys_getppid", "--json", "--", workload("calls"), "getppid=10"}; }

  static std::string recordings() { return tracefs_read("trace") + tracefs_read("instances/theirs/trace"); }

  // A recording at the top level and in an instance, each with settings of its own, of things that then stay quiet.
  void start_bystander() {
    afterwards(
        "echo nop > current_tracer; echo > set_event; echo > set_ftrace_filter; echo local > trace_clock;"
        "echo 1 > options/overwrite; echo 0 > options/stacktrace; echo 1408 > buffer_size_kb; echo > trace;"
        "rmdir instances/theirs; echo -:theirs/probe >> dynamic_events");
    shell(
        "cd /sys/kernel/tracing; echo 'p:theirs/probe __x64_sys_sched_get_priority_min' >> dynamic_events;"
        "echo 900 > buffer_size_kb; echo global > trace_clock; echo 0 > options/overwrite; echo 1 > options/stacktrace;"
        "grep -n ^__x64_sys_sched_get_priority_max available_filter_functions | cut -d: -f1 > set_ftrace_filter;"
        "echo function > current_tracer; echo theirs:probe > set_event;"
        "mkdir instances/theirs; echo theirs:probe > instances/theirs/set_event; chrt -m");
    ASSERT_THAT(tracefs_read("trace"), HasSubstr("sched_get_priority_max <-"));
    ASSERT_THAT(tracefs_read("instances/theirs/trace"), HasSubstr("probe: ("));
  }
};

TEST_F(Bystander, ComesThroughEveryVerb) {
  DIFFERS_ONLY_BY(Feature::graph_in_instances);
  use_engine("tracefs");
  start_bystander();
  const TracefsState settings = tracefs_state();
  const std::string recorded = recordings();

  const Outcome counted = zond(Words{"count"} + ten_calls());
  EXPECT_EQ(counted.only("count")["hits"], 10);
  EXPECT_EQ(zond(Words{"trace", "__x64_sys_close $retval"} + ten_calls()).rows("event").size(), 10U);
  if (!kernel_has(Feature::graph_in_instances)) {
    EXPECT_THAT(counted.err, HasSubstr("counting with probe pairs"));
    const std::string refusal = zond_failing(1, Words{"graph"} + ten_calls()).err;
    EXPECT_THAT(refusal, testing::AllOf(HasSubstr("current_tracer is function"), HasSubstr("--take-over")));
  } else {
    EXPECT_EQ(zond(Words{"graph"} + ten_calls()).rows("call", "__x64_sys_getppid").size(), 10U);
  }
  const Outcome checks = zond({"doctor", "--json"});
  EXPECT_EQ(checks.only("check", "top-level buffer")["ok"], false);
  EXPECT_EQ(checks.only("check", "other instances")["detail"], "theirs (tracer nop)");
  EXPECT_EQ(checks.only("check", "other probes")["detail"], "p:theirs/probe");
  zond({"clean"});

  EXPECT_EQ(differences(settings, tracefs_state()), "");
  EXPECT_EQ(recordings(), recorded);
}

TEST_F(Bystander, GetsItsSettingsBackAfterATakeOver) {
  REQUIRES(!Feature::graph_in_instances);
  SAME_ON_ALL_KERNELS();
  start_bystander();
  TracefsState settings = tracefs_state();
  settings["per_cpu/cpu0"] = settings["per_cpu/cpu1"] = "0";
  EXPECT_EQ(zond(Words{"graph", "--take-over"} + ten_calls()).rows("call", "__x64_sys_getppid").size(), 10U);
  EXPECT_EQ(differences(settings, tracefs_state()), "");
}

TEST_F(Bystander, WhoOnlyReadsTheTopLevelKeepsIt) {
  REQUIRES(!Feature::graph_in_instances);
  SAME_ON_ALL_KERNELS();
  use_engine("tracefs");
  Process reader({"bash", "-c", "exec 3</sys/kernel/tracing/trace_pipe; echo open; exec cat <&3"});
  reader.wait_for("open");
  const Outcome outcome = zond(Words{"count", "__x64_sys_getppi?"} + ten_calls());  // A glob, for function_graph.
  EXPECT_EQ(outcome.only("count")["hits"], 10);
  EXPECT_THAT(outcome.err, HasSubstr("someone is reading the top-level buffer"));
}

TEST_F(Bystander, WhoseGraphSettingsWouldThinOursIsAvoided) {
  REQUIRES(Feature::graph_in_instances);
  SAME_ON_ALL_KERNELS();
  use_engine("tracefs");
  afterwards("echo 0 > max_graph_depth");
  tracefs_write("max_graph_depth", "1");
  const Outcome outcome =
      zond({"count", "--json", "__task_pid_nr_ns", "__x64_sys_getppid", "--", workload("calls"), "getppid=100"});
  EXPECT_EQ(outcome.only("count", "__task_pid_nr_ns")["hits"].get<int>() / 100, 1) << "its start and end add a few";
  EXPECT_THAT(zond_failing(1, Words{"graph"} + ten_calls()).err, HasSubstr("max_graph_depth is 1"));
}

TEST_F(Bystander, WhoLeavesInterruptsOutCostsATakeOverNone) {
  ON_OLDEST_AND_NEWEST();
  afterwards("echo 1 > options/funcgraph-irqs");
  tracefs_write("options/funcgraph-irqs", "0");
  const Outcome outcome = zond({"count", "--json", "--engine", "graph", "--take-over", "-a", "hrtimer_wakeup", "--",
                                workload("calls"), "sleep=5", "sleep=5", "sleep=5"});
  EXPECT_GE(outcome.only("count")["hits"], 3);
}

TEST_F(Bystander, WhoEnabledOurProbeKeepsTheirRecording) {
  SAME_ON_ALL_KERNELS();
  const auto capture = start_zond({"trace", "p:ours __x64_sys_getppid"});
  shell("cd /sys/kernel/tracing; echo 1 > $(echo events/zond_*/enable); echo precious > trace_marker");
  EXPECT_THAT(capture->interrupt().err, HasSubstr("removing them would erase its recording"));
  tracefs_write("set_event", "");
  zond_failing(1, {"clean"});
  EXPECT_THAT(tracefs_read("trace"), HasSubstr("precious"));

  tracefs_write("trace", "");
  zond({"clean"});
}

// Graph roots are global, so each pair of captures must find a way that thins neither.
class TwoZonds : public GuestTest {
 protected:
  static void make_calls() { run_program({workload("calls"), "getppid=100", "sleep=1", "sleep=1"}); }
  // For a glob it takes function_graph.
  static Words count() { return {"count", "--json", "--engine", "tracefs", "__x64_sys_getppi?"}; }
  static Words graph() { return {"graph", "--json", "--depth", "1", "__x64_sys_nanosleep", "--comm", "calls"}; }
};

TEST_F(TwoZonds, CountAtOnce) {
  DIFFERS_ONLY_BY(Feature::graph_in_instances);
  const auto first = start_zond(count());
  const auto second = start_zond(count() + Words{"__x64_sys_nanosleep", "--comm", "calls"});
  make_calls();
  EXPECT_EQ(first->interrupt().only("count")["hits"], 100);
  make_calls();
  EXPECT_EQ(second->interrupt().only("count", "__x64_sys_getppid")["hits"], 200);
}

TEST_F(TwoZonds, AGraphFirstSendsCountToProbesAndRefusesAnotherGraph) {
  TAKES_LONG();
  const auto grapher = start_zond(graph());
  const auto counter = start_zond(count());
  EXPECT_THAT(zond_failing(1, {"graph", "vfs_read", "--take-over"}).err, HasSubstr("is using the graph roots"));
  make_calls();
  const Outcome counted = counter->interrupt();
  EXPECT_EQ(counted.only("count")["hits"], 100);
  EXPECT_THAT(counted.err, HasSubstr("counting with probe pairs"));
  EXPECT_EQ(grapher->interrupt().rows("call").size(), 2U);
}

TEST_F(TwoZonds, ACountFirstMakesGraphPruneOnTheHostOrRefuse) {
  DIFFERS_ONLY_BY(Feature::graph_in_instances);
  const auto counter = start_zond(count());
  if (!kernel_has(Feature::graph_in_instances)) {
    const std::string refusal = zond_failing(1, graph()).err;
    EXPECT_THAT(refusal, HasSubstr("another zond"));
    EXPECT_THAT(refusal, Not(HasSubstr("--take-over")));
    make_calls();
  } else {
    const Outcome graphed = zond(graph() + Words{"--", workload("calls"), "getppid=100", "sleep=1", "sleep=1"});
    EXPECT_THAT(graphed.err, HasSubstr("pruning here"));
    EXPECT_EQ(graphed.only("summary")["lost"], 0);
    EXPECT_EQ(graphed.rows("call").size(), 2U);
  }
  EXPECT_EQ(counter->interrupt().only("count")["hits"], 100);
}

}  // namespace
}  // namespace zond
