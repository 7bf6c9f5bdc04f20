#include "guest/support/guest_test.h"

namespace zond {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Graph : public GuestTest {};

std::vector<std::string> names_of(const std::vector<Json>& rows) {
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const Json& row : rows) names.push_back(row["name"]);
  return names;
}

TEST_F(Graph, GivesEachTasksCallsAsWholeTrees) {
  DIFFERS_ONLY_BY(Feature::graph_in_instances, Feature::graph_return_values);
  const Outcome outcome = zond({"graph", "--json", "--off-cpu", "icmp_echo", "__x64_sys_nanosleep", "--", "sh", "-c",
                                workload("calls") + " sleepers=3 & ping -qc4 -i0.02 127.0.0.1; wait"});
  const std::vector<Json> calls = outcome.rows("call");
  for (size_t i = 0; i < calls.size(); ++i) {
    int64_t callees = 0;
    for (size_t j = i + 1; j < calls.size() && calls[j]["depth"] > calls[i]["depth"]; ++j) {
      ASSERT_EQ(calls[j]["tid"], calls[i]["tid"]);
      if (calls[j]["depth"] == calls[i]["depth"].get<int>() + 1) callees += calls[j]["duration_ns"].get<int64_t>();
    }
    // An interrupt just after the kernel has timed a call is still recorded inside it.
    ASSERT_EQ(calls[i]["self_ns"], std::max<int64_t>(calls[i]["duration_ns"].get<int64_t>() - callees, 0)) << calls[i];
    if (calls[i]["depth"] == 0) {
      ASSERT_THAT(calls[i]["name"], testing::AnyOf("icmp_echo", "__x64_sys_nanosleep"));
    }
  }

  EXPECT_EQ(outcome.rows("call", "icmp_push_reply").size(), 4U);
  EXPECT_EQ(outcome.rows("call", "icmp_echo").size(), 4U);
  const std::vector<Json> sleeps = outcome.rows("call", "__x64_sys_nanosleep");
  ASSERT_EQ(sleeps.size(), 3U);
  for (const Json& sleep : sleeps) {
    EXPECT_GE(sleep["duration_ns"], 1e9);
    EXPECT_GT(sleep["off_cpu_ns"], 0.5e9);
    EXPECT_LT(sleep["off_cpu_ns"], sleep["duration_ns"]);
    EXPECT_EQ(sleep["ret"], kernel_has(Feature::graph_return_values) ? Json(0) : Json());
  }
}

TEST_F(Graph, KeepsOnlySlowCalls) {
  DIFFERS_ONLY_BY(Feature::graph_return_values);
  const Outcome outcome =
      zond({"graph", "__x64_sys_nanosleep", "__x64_sys_close", "--over", "1s", "--off-cpu", "--task", "--time", "--",
            workload("calls"), "sleep=1", "close=99", "sleep=1500", "sleep=1"});
  const std::string columns = " +[0-9]+\\.[0-9]{6} \\|   [01]\\) +calls-[0-9]+ +\\| ";
  EXPECT_THAT(outcome.out,
              ContainsRegex("^#[^\n]*FUNCTION CALLS\n" + columns + " {14}\\|  __x64_sys_nanosleep\\(\\) \\{\n" +
                            columns + " {14}\\|    hrtimer_nanosleep\\(\\) \\{\n"));
  const std::string result = kernel_has(Feature::graph_return_values) ? " __x64_sys_nanosleep = 0x0" : "";
  EXPECT_THAT(outcome.out, ContainsRegex("\\$ [0-9]{7} us  \\|  \\} /\\*" + result + " off-cpu [0-9.]+ s \\*/\n$"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("close")));
  EXPECT_THAT(outcome.out, Not(HasSubstr("get_timespec64")));
}

TEST_F(Graph, CutsByDepthAndNameAndShowsErrors) {
  DIFFERS_ONLY_BY(Feature::graph_return_values);
  const Outcome outcome = zond({"graph", "--json", "__x64_sys_nanosleep", "__x64_sys_close", "--depth", "3",
                                "--exclude", "get_time*", "--", workload("calls"), "sleep=1", "close=4242"});
  const std::vector<Json> calls = outcome.rows("call");
  for (const Json& call : calls) EXPECT_LT(call["depth"], 3);
  EXPECT_EQ(outcome.only("call", "do_nanosleep")["depth"], 2);
  EXPECT_THAT(names_of(calls), Not(Contains("get_timespec64")));
  EXPECT_EQ(outcome.only("call", "__x64_sys_close")["ret"],
            kernel_has(Feature::graph_return_values) ? Json(-EBADF) : Json());
}

TEST_F(Graph, SummarisesWithAndWithoutInterrupts) {
  TAKES_LONG();
  const Words summary = {"graph", "--json", "--summary", "__x64_sys_getppid"};
  const Outcome live = zond(
      summary + Words{"--no-irqs", "-b", "64M", "--save", "/tmp/irqs.dat", "--", workload("calls"), "getppid=20000"});
  EXPECT_THAT(names_of(zond(summary + Words{"-i", "/tmp/irqs.dat"}).rows("node")),
              Contains(HasSubstr("timer_interrupt")));

  const std::vector<Json> nodes = live.rows("node");
  EXPECT_THAT(names_of(nodes), Not(Contains(ContainsRegex("timer_interrupt|irq_e|irqentry|schedule_irq|timer_rearm"))));
  ASSERT_GE(nodes.size(), 2U);
  EXPECT_EQ(nodes[0]["hits"], 20000);
  EXPECT_EQ(nodes[1]["name"], "__task_pid_nr_ns");
  EXPECT_EQ(nodes[1]["hits"], 20000);
  EXPECT_GT(nodes[1]["self_ns"], 0);
  EXPECT_LT(nodes[1]["self_ns"], nodes[1]["total_ns"]);
  EXPECT_LT(nodes[1]["total_ns"], nodes[0]["total_ns"]);
}

}  // namespace
}  // namespace zond
