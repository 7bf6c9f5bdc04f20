#include <csignal>

#include "guest/support/source_test.h"

namespace zond {
namespace {

using testing::HasSubstr;

class Tasks : public SourceTest {};

TEST_ON_BOTH_ENGINES(Tasks, KeepTheNamesThatOtherThreadsGiveThem) {
  ON_OLDEST_AND_NEWEST();
  std::map<std::string, int> calls;
  for (const Json& hit :
       zond({"trace", "--json", "syscall:getppid", "--", program("fragile/thread-names")}).rows("event"))
    ++calls[hit["comm"]];
  EXPECT_EQ(calls, (std::map<std::string, int>{{"worker", 3}, {"thread-names", 5}}));
}

TEST_F(Tasks, ReturnFromAnExecOfASecondThread) {
  ON_OLDEST_AND_NEWEST();
  afterwards("rm -f /tmp/exec.dat");
  const Outcome live =
      zond({"trace", "--json", "syscall:execve", "--save", "/tmp/exec.dat", "--", program("fragile/thread-exec")});
  for (const Outcome& outcome : {live, zond({"report", "--json", "/tmp/exec.dat"})}) {
    const Json exec = outcome.only("event", "syscall:execve");
    EXPECT_EQ(exec["fields"]["filename"], "/bin/true");
    EXPECT_EQ(exec["fields"]["ret"], 0);
    EXPECT_GT(exec["duration_ns"], 0);
  }
}

TEST_ON_BOTH_ENGINES(Tasks, InTheBackgroundAreFollowedUntilTheyEndOrTheTimeIsUp) {
  SAME_ON_ALL_KERNELS();
  const Outcome followed = zond({"count", "--json", "syscall:getppid", "-d", "10m", "--", program("fragile/daemon")});
  EXPECT_EQ(followed.only("count")["hits"], 20);
  EXPECT_THAT(followed.err, testing::Not(HasSubstr("still run")));
}

TEST_ON_BOTH_ENGINES(Tasks, InTheBackgroundAreNamedAndLeftRunning) {
  SAME_ON_ALL_KERNELS();
  for (const Words& limit : {Words{}, Words{"-d", "2"}}) {
    const Outcome outcome = zond_failing(
        3, Words{"trace", "syscall:getpgid"} + limit + Words{"--", "sh", "-c", "sleep 1000 & echo $!; exit 3"});
    const std::string child(trim(outcome.out));
    EXPECT_THAT(outcome.err, HasSubstr("a process that it started still runs (pid " + child + ")"));
    EXPECT_EQ(contains(outcome.err, "with -d"), limit.empty());
    EXPECT_THAT(read_file("/proc/" + child + "/status"), testing::ContainsRegex("State:\t[RSD]"));
    ::kill(std::stoi(child), SIGKILL);
  }
}

TEST_ON_BOTH_ENGINES(Tasks, ThatHangInTheKernelAreFoundByTheirAge) {
  REQUIRES(Feature::kprobes, Feature::kernel_functions);
  ON_OLDEST_AND_NEWEST();
  const Words hang{"-d", "2", "--", workload("calls"), "sleep=1", "sleep=100000"};
  const Json hit =
      zond(Words{"trace", "--json", "--stack", "__x64_sys_nanosleep if duration > 500ms"} + hang).rows("event").back();
  EXPECT_EQ(hit["unfinished"], "running");
  EXPECT_TRUE(hit["duration_ns"].is_null());
  EXPECT_THAT(hit["open_ns"].get<double>(), testing::AllOf(testing::Gt(500e6), testing::Lt(4e9)));
  EXPECT_THAT(hit["stack"].dump(), HasSubstr("do_syscall_64"));
}

TEST_F(Tasks, ThatHangOrExitHaveUnfinishedCallsInAGraph) {
  REQUIRES(Feature::kernel_functions, Feature::graph_in_instances);
  TAKES_LONG();
  const Outcome graph = zond({"graph", "--json", "--depth", "1", "__x64_sys_nanosleep if duration > 500ms", "do_exit",
                              "-d", "3", "--", "sh", "-c", "/bin/true; exec " + workload("calls") + " sleep=100000"});
  EXPECT_EQ(graph.only("call", "do_exit")["unfinished"], "exited");
  EXPECT_EQ(graph.only("call", "__x64_sys_nanosleep")["unfinished"], "running");
  EXPECT_GT(graph.only("call", "__x64_sys_nanosleep")["open_ns"], 500e6);
}

}  // namespace
}  // namespace zond
