#include "base/file.h"
#include "base/strings.h"
#include "guest/support/guest_test.h"
#include "write_file.h"

namespace zond {
namespace {

using testing::HasSubstr;

class Count : public GuestTest {};

// The kernel's own walk of nested epoll sets is recursive: adding at level N visits N sets.
TEST_F(Count, SeesEveryCallOfTheCommandWithEveryEngine) {
  for (const char* engine : {"graph", "probes", "auto"}) {
    SCOPED_TRACE(engine);
    const Outcome outcome = zond({"count", "--json", "--engine", engine, "__x64_sys_getppid", "__x64_sys_nanosleep",
                                  "ep_loop_check_proc", "__x64_sys_exit_group", "--", workload("calls"), "getppid=700",
                                  "thread=200", "child=100", "sleep=20", "sleep=300", "sleep=20", "epoll=4"});
    EXPECT_EQ(outcome.only("count", "__x64_sys_getppid")["hits"], 1000);
    EXPECT_EQ(outcome.only("count", "ep_loop_check_proc")["hits"], 1 + 2 + 3 + 4);
    EXPECT_EQ(outcome.only("summary")["lost"], 0);

    const Json never_returns = outcome.only("count", "__x64_sys_exit_group");
    EXPECT_EQ(never_returns["hits"], 2);
    EXPECT_TRUE(never_returns["total_ns"].is_null());

    // With three calls, the median and the extremes are the whole sample.
    const Json sleeps = outcome.only("count", "__x64_sys_nanosleep");
    const double least = sleeps["min_ns"];
    const double most = sleeps["max_ns"];
    const double middle = sleeps["total_ns"].get<double>() - least - most;
    const double mean = (least + middle + most) / 3;
    EXPECT_EQ(sleeps["hits"], 3);
    EXPECT_GE(least, 20e6);
    EXPECT_GE(most, 300e6);
    EXPECT_NEAR(sleeps["p50_ns"], middle, middle / 100);
    EXPECT_EQ(sleeps["p99_ns"], sleeps["max_ns"]);
    EXPECT_NEAR(sleeps["avg_ns"], mean, 1);
    const double variance = (std::pow(least - mean, 2) + std::pow(middle - mean, 2) + std::pow(most - mean, 2)) / 2;
    EXPECT_NEAR(sleeps["variance_ns2"], variance, variance / 1e6);
  }
}

TEST_F(Count, TakesItsHitsFromTheKernelsCountersInAFlood) {
  REQUIRES(Feature::hist_triggers);
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond({"count", "--json", "--engine", "tracefs", "-b", "8", "__x64_sys_getppid", "--",
                                workload("calls"), "flood=100000"});
  EXPECT_EQ(outcome.only("count")["hits"], 100'000);
  EXPECT_GT(outcome.only("count")["p50_ns"], 0);
  EXPECT_GT(outcome.only("summary")["lost"], 0);
  EXPECT_THAT(outcome.err, HasSubstr(" of 100000 of __x64_sys_getppid"));
}

// Older return probes take this lock themselves, four times for each call that they time.
TEST_F(Count, DoesNotTakeTheProbesOwnCallsForMisses) {
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond({"count", "--json", "--engine", "probes", "__x64_sys_getppid", "_raw_spin_lock_irqsave",
                                "--", workload("calls"), "getppid=2000"});
  EXPECT_EQ(outcome.only("count", "__x64_sys_getppid")["hits"], 2000);
  EXPECT_LT(outcome.only("summary")["missed"], 2000) << "only an interrupt inside a probe can cause one";
}

TEST_ON_BOTH_ENGINES(Count, ChargesACallThatMovesToTheCpuItBeganOn) {
  DIFFERS_ONLY_BY(Feature::graph_in_instances);
  const Words command = {"--", "taskset", "1", workload("calls"), "getppid=30", "hop=9", "getppid=70"};
  const Outcome outcome =
      zond(Words{"count", "--json", "--per-cpu", "__x64_sys_getppid", "__x64_sys_sched_setaffinity"} + command);
  const auto calls = outcome.rows("count", "__x64_sys_getppid");
  ASSERT_EQ(calls.size(), 2U) << outcome;
  EXPECT_EQ(calls[0]["cpu"], 0);
  EXPECT_EQ(calls[0]["hits"], 30);
  EXPECT_EQ(calls[1]["hits"], 70);

  // taskset's own call begins on either CPU.
  const auto hops = outcome.rows("count", "__x64_sys_sched_setaffinity");
  ASSERT_EQ(hops.size(), 2U) << outcome;
  EXPECT_EQ(hops[0]["hits"].get<int>() + hops[1]["hits"].get<int>(), 10);
  EXPECT_THAT(hops[0]["hits"].get<int>(), testing::AnyOf(5, 6));
  for (const Json& row : hops) EXPECT_NEAR(row["total_ns"], row["avg_ns"].get<double>() * row["hits"].get<int>(), 10);

  EXPECT_EQ(zond(Words{"count", "--json", "--cpu", "1", "__x64_sys_getppid"} + command).only("count")["hits"], 70);
}

TEST_F(Count, ChargesTheCommandWithItsSoftirqs) {
  REQUIRES(!Feature::preempt_rt);  // There a softirq may run in a thread of its own.
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond({"count", "icmp_rc?", "icmp_out_*", "icmp_glue_bits", "ping_rcv", "--sort", "name",
                                "--top", "3", "--csv", "--", "ping", "-qc5", "-i0.02", "127.0.0.1"});
  const auto lines = split(outcome.out, '\n');
  ASSERT_EQ(lines.size(), 4U) << outcome;
  EXPECT_THAT(std::string(lines[0]),
              testing::StartsWith("name,cpu,hits,total_ns,avg_ns,variance_ns2,min_ns,p50_ns,p99_ns,max_ns"));
  EXPECT_THAT(std::string(lines[1]), testing::StartsWith("icmp_glue_bits,,5,"));
  EXPECT_THAT(std::string(lines[3]), testing::StartsWith("icmp_rcv,,10,"));
  EXPECT_THAT(outcome.err, HasSubstr("5 packets transmitted"));
}

TEST_ON_BOTH_ENGINES(Count, FollowsAProcessWithItsLaterThreadsButNotItsChildren) {
  ON_OLDEST_AND_NEWEST();
  afterwards("rm /run/go");
  Process target(
      {workload("calls"), "wait=/run/go", "getppid=11", "thread=200", "child=3000", "name=renamed", "getppid=5"});
  target.wait_for("waiting");
  const std::string pid = std::to_string(target.pid());
  const auto by_process = start_zond({"count", "--json", "__x64_sys_getppid", "-p", pid});
  const auto by_thread = start_zond({"count", "--json", "__x64_sys_getppid", "-t", pid});
  const auto by_name = start_zond({"count", "--json", "__x64_sys_getppid", "--comm", "renam*"});
  run_program({workload("calls"), "getppid=77"});
  write_file("/run/go", "");
  target.finish();
  EXPECT_EQ(by_process->finish().only("count")["hits"], 216);
  EXPECT_EQ(by_thread->finish().only("count")["hits"], 16);
  EXPECT_EQ(by_name->interrupt().only("count")["hits"], 5);
}

TEST_ON_BOTH_ENGINES(Count, IntervalsAddUpToTheWholeRun) {
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = zond({"count", "--json", "--interval", "200ms", "__x64_sys_getppid", "--", workload("calls"),
                                "getppid=10", "sleep=500", "getppid=20", "sleep=500", "getppid=30"});
  int hits = 0;
  std::set<uint64_t> times;
  for (const Json& row : outcome.rows("count")) {
    hits += row["hits"].get<int>();
    times.insert(row["ts_ns"].get<uint64_t>());
  }
  EXPECT_EQ(hits, 60);
  EXPECT_GE(times.size(), 3U);
}

TEST_ON_BOTH_ENGINES(Count, MatchesTheEndOfANameInATracepoint) {
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond({"count", "--json", "task:task_rename if newcomm ~ \"*er\"", "--", workload("calls"),
                                "name=worker", "name=work"});
  EXPECT_EQ(outcome.only("count")["hits"], 1);
}

TEST_F(Count, RedrawsATerminal) {
  SAME_ON_ALL_KERNELS();
  const std::string line = built("zond") + " count __x64_sys_getppid --per-cpu --interval 100ms -- " +
                           workload("calls") + " cpu=1 getppid=42 sleep=600";
  const std::string screen = run_program({"env", "TERM=xterm", "NO_COLOR=1", "script", "-qec", line, "/dev/null"}).out;
  const size_t last = screen.rfind("\033[H\033[J");
  EXPECT_LT(screen.find("\033[H\033[J"), last);
  EXPECT_THAT(screen.substr(last),
              testing::ContainsRegex("In all.*CPU 1\r\nFunction +Hit +Time +Self +Avg +s\\^2 +Min +p50 +p99 +Max\r\n"
                                     "__x64_sys_getppid +42 "));
  EXPECT_THAT(screen, testing::Not(HasSubstr("\033[1m")));
}

TEST_F(Count, TheProfilerAgreesOnHits) {
  REQUIRES(Feature::profiler);
  const Words probes = {"count",
                        "--json",
                        "-a",
                        "__x64_sys_getppid",
                        "ep_loop_check_proc",
                        "__x64_sys_sched_setaffinity",
                        "__x64_sys_sched_get_priority_max",
                        "icmp*"};
  const Words command = {"--", "sh", "-c",
                         workload("calls") + " getppid=500 hop=8 epoll=4; ping -qc3 -i0.02 127.0.0.1; chrt -m"};
  const auto hits_of = [](const Outcome& outcome) {
    std::map<std::string, int> hits;
    for (const Json& row : outcome.rows("count")) hits[row["name"]] = row["hits"];
    return hits;
  };
  const Outcome profiled = zond(probes + Words{"--engine", "profiler"} + command);
  EXPECT_EQ(hits_of(profiled), hits_of(zond(probes + command)));
  EXPECT_GT(hits_of(profiled)["__x64_sys_sched_get_priority_max"], 0) << "the kernel cuts this name at 30 characters";
  const Json row = profiled.only("count", "__x64_sys_getppid");
  EXPECT_EQ(row["hits"], 500 + 1) << "the shell asks for its parent once";
  EXPECT_GT(row["total_ns"], 0);
  EXPECT_TRUE(row["p50_ns"].is_null());

  EXPECT_THAT(zond_failing(2, {"count", "vfs_read", "--engine", "profiler", "-p", "1"}).err,
              HasSubstr("cannot be narrowed"));
}

TEST_F(Count, NamesTheOptionThatTheProfilerNeeds) {
  REQUIRES(!Feature::profiler);
  SAME_ON_ALL_KERNELS();
  EXPECT_THAT(zond_failing(1, {"count", "vfs_read", "--engine", "profiler"}).err,
              HasSubstr("CONFIG_FUNCTION_PROFILER"));
}

TEST_F(Count, LeavesItsOwnActivityOut) {
  DIFFERS_ONLY_BY(Feature::graph_in_instances);
  // Only the agent calls readv here, for every page that it moves.
  for (const char* engine : {"graph", "probes"}) {
    const Outcome outcome = zond({"count", "--json", "--engine", engine, "__x64_sys_readv", "__x64_sys_getppid", "-a",
                                  "--", workload("calls"), "getppid=100", "sleep=200"});
    EXPECT_EQ(outcome.only("count")["name"], "__x64_sys_getppid");
    EXPECT_THAT(outcome.err, testing::ContainsRegex("no hits for '__x64_sys_readv'.*inlined"));
  }
}

}  // namespace
}  // namespace zond
