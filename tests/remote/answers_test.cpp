// The verbs that give answers, and the flight recorder, on another machine.
#include "base/strings.h"
#include "guest/support/call_trees.h"
#include "remote/board.h"

namespace zond {
namespace {

using testing::HasSubstr;

class RemoteAnswers : public Board {
 protected:
  static Words fifty_calls() { return {"--", "/opt/probed", "getppid", "50"}; }

  static uint64_t samples_in(const Outcome& profile) {
    uint64_t samples = 0;
    for (const Json& stack : profile.rows("stack")) samples += stack["hits"].get<uint64_t>();
    return samples;
  }
};

TEST_P(RemoteAnswers, HistAndLatencyCountEveryCall) {
  ONLY_ON_HOSTS("dropbear arm64 armhf", "one host of each guest");
  EXPECT_EQ(zond(Words{"hist", "--json", getppid_function(), "--of", "duration"} + fifty_calls())
                .only("distribution")["hits"],
            50);
  EXPECT_EQ(zond(Words{"latency", "syscall", "--json"} + fifty_calls()).only("latency", "getppid")["hits"], 50);
}

TEST_P(RemoteAnswers, ProfileUnwindsTheTargetsProgramAndSavesItsNames) {
  ONLY_ON_HOSTS("dropbear arm64 armhf", "one host of each guest");
  const std::string file = scratch("profile.dat");
  const std::string calls = board() == "amd64" ? "1000000" : "300000";
  const Outcome live = zond({"profile", "--json", "--save", file, "--", "/opt/probed", "getppid", calls});
  // On 32-bit ARM the C library has its unwind tables only in its debug package.
  const char* outermost = board() == "armhf" ? "syscall" : "main";
  EXPECT_GT(live.only("function", outermost)["hits"].get<double>(), 0.7 * static_cast<double>(samples_in(live)))
      << live;
  EXPECT_EQ(zond({"profile", "--json", "-i", file}, {}).rows("function"), live.rows("function"));
}

// ARM has other numbers for O_DIRECTORY and O_LARGEFILE, and on 32 bits other structs.
TEST_P(RemoteAnswers, DecodeByTheTargetsArchitecture) {
  ONLY_ON_HOSTS("dropbear arm64 armhf", "one host of each guest");
  const Outcome outcome = zond({"trace", "syscall:*", "--decode", "--", "sh", "-c", "ls /opt; sleep 0.25"});
  EXPECT_THAT(outcome.out, testing::ContainsRegex("filename=\"/opt\" flags=O_RDONLY[A-Z_|]*\\|O_DIRECTORY "));
  EXPECT_THAT(outcome.out, HasSubstr(R"(argv=["sleep", "0.25"])"));
  EXPECT_THAT(outcome.out, HasSubstr("{tv_sec=0, tv_nsec=250000000}"));
  if (board() == "armhf") {
    EXPECT_THAT(outcome.err, HasSubstr("what calls fill in is not shown"));
  } else {
    EXPECT_THAT(outcome.out, HasSubstr("ret=3</opt>"));
    EXPECT_THAT(outcome.out, HasSubstr("statbuf={st_mode=S_IFDIR|S_ISVTX|0777,"));
  }
}

TEST_P(RemoteAnswers, SlowNamesASleep) {
  ONLY_ON_HOSTS("dropbear arm64 armhf", "one host of each guest");
  const Outcome outcome =
      zond({"slow", "--json", "--rate", "49", "--over", "500ms", "do_nanosleep", "--", "sleep", "1"});
  EXPECT_EQ(outcome.only("slow")["slow_hits"], 1) << outcome;
  const Json cause = outcome.rows("cause").at(0);
  EXPECT_EQ(cause["reason"], "timer") << outcome;
  EXPECT_NEAR(cause["slow_ns"].get<double>(), 1e9, 0.2e9);
}

TEST_P(RemoteAnswers, ComeFromBpfOn64BitMachines) {
  ONLY_ON_HOSTS("dropbear arm64", "one host for each 64-bit kernel");
  const Outcome counted = zond(Words{"count", "--json", getppid_function(), "syscall:getppid"} + fifty_calls());
  EXPECT_EQ(counted.only("summary")["engine"], "bpf") << counted;
  ASSERT_EQ(counted.rows("count").size(), 2U);
  for (const Json& row : counted.rows("count")) {
    EXPECT_EQ(row["hits"], 50);
    EXPECT_GT(row["min_ns"], 0);
  }
  const Outcome traced =
      zond(Words{"trace", "--json", "--stack", getppid_function() + " if duration > 0"} + fifty_calls());
  EXPECT_EQ(traced.only("summary")["engine"], "bpf");
  ASSERT_EQ(traced.rows("event").size(), 50U);
  EXPECT_THAT(traced.rows("event")[0]["stack"][0], HasSubstr("sys_getppid"));
}

TEST_P(RemoteAnswers, WhyFindsTheOriginOfAnErrorInTwoRunsOnEachTarget) {
  ONLY_ON_HOSTS("dropbear", "it takes two captures, which are slow on the ARM guests");
  TAKES_LONG_ON_A_BOARD();
  afterwards("rm -f /opt/runs");
  // The other target may not trace, as one guest has room for only one graph. It must be tried only once.
  const Outcome outcome = zond({"why", "--json", "--rerun", "--engine", "tracefs", "syscall:mkdir", "--on",
                                "plain@dropbear", "--", "sh", "-c", "echo >>/opt/runs; ! mkdir /dev"},
                               on(), 1);
  EXPECT_EQ(outcome.only("error_origin")["errno"], "EEXIST");
  EXPECT_EQ(outcome.only("error_origin")["function"], "filename_create");
  EXPECT_EQ(on_target("wc -l </opt/runs"), "2");
  const auto names_the_other = testing::ContainsRegex("plain@dropbear: sudo");
  EXPECT_THAT(split(outcome.err, '\n'), testing::Contains(names_the_other).Times(1)) << outcome;
}

TEST_P(RemoteAnswers, LatencyNamesTheCallsOfA32BitProgram) {
  ONLY_ON_HOSTS("arm64", "the guest tests cover x86-64");
  upload(built("programs/probed-armhf-static"), "/opt/probed32");
  afterwards("rm /opt/probed32");
  const Outcome outcome = zond({"latency", "syscall", "--json", "--", "env", "/opt/probed32", "getppid", "50"});
  EXPECT_EQ(outcome.only("latency", "getppid")["hits"], 50) << outcome;
  EXPECT_EQ(outcome.only("latency", "execve")["hits"], 1) << outcome;
}

TEST_P(RemoteAnswers, GraphFollowsAProgram) {
  ONLY_ON_HOSTS("arm64", "the guest tests cover x86-64");
  afterwards("rm /opt/tree");
  const auto trees = [](const std::string& root, const Words& more) {
    return trees_of(zond(Words{"graph", "--json", "/opt/tree:" + root} + more));
  };
  upload(built("programs/tree-arm64-O0"), "/opt/tree");
  EXPECT_EQ(trees("handle", {"--engine", "bpf", "--", "/opt/tree", "threads"}), Words(4, tree_of_handle("atoi")));
  upload(built("programs/tree-arm64-O2"), "/opt/tree");
  EXPECT_EQ(trees("handle $retval", {"--", "/opt/tree"}), Words{tree_of_handle("strtol")});
  EXPECT_EQ(trees("recover", {"--", "/opt/tree", "recover"}),
            Words{"recover(_setjmp attempt!unwound(token give_up!unwound(longjmp!unwound)) token)"});
  EXPECT_EQ(trees("job", {"--", "/opt/tree", "schedule"}),
            (Words{"job(token yield(swapcontext) fib)", "job(token yield(swapcontext) fib(fib fib))"}));
}

TEST_P(RemoteAnswers, GraphFollowsArmCode) {
  ONLY_ON_HOSTS("armhf", "it is the one whose calls have no return address");
  EXPECT_EQ(trees_of(zond({"graph", "--json", "/opt/probed:nest", "--", "/opt/probed", "calls"})),
            Words{"nest(nest(nest nest) nest)"});
}

TEST_P(RemoteAnswers, AWatchpointWorksOrIsRefusedWhereItCouldHang) {
  ONLY_ON_HOSTS("dropbear arm64 armhf", "one host of each guest");
  const Words watch = {"trace", "--json", "watch:vm_swappiness", "--", "sh", "-c", "echo 60 > /proc/sys/vm/swappiness"};
  if (board() == "amd64") {
    EXPECT_EQ(zond(watch).only("event")["fields"]["value"], 60);
  } else {
    EXPECT_THAT(zond(watch, on(), 1).err, HasSubstr("could hang the target"));
  }
}

TEST_P(RemoteAnswers, TheRingKeepsCallsAndMarksUpToItsTrigger) {
  ONLY_ON_HOSTS("dropbear arm64", "one host for each 64-bit kernel");
  const std::string file = scratch("ring.dat");
  zond({"record", "syscalls:sys_enter_getpgid", "--ring", "64K", "--until", "syscalls:sys_enter_sync", "-o", file, "--",
        "sh", "-c", "cd /sys/kernel/tracing; echo before > trace_marker; sync; echo after > trace_marker; sleep 9"});
  const Outcome saved = zond({"report", "--json", file}, {});
  EXPECT_EQ(saved.only("event", "tracing_mark_write")["fields"]["text"], "before");
  EXPECT_EQ(saved.rows("event").back()["name"], "sys_enter_sync");
}

TEST_P(RemoteAnswers, OverheadIsMeasuredOnTheTarget) {
  ONLY_ON_HOSTS("dropbear arm64 armhf", "one host for each kernel");
  TAKES_LONG_ON_A_BOARD();
  const std::vector<Json> costs = zond({"doctor", "--overhead", "--json"}).rows("overhead");
  EXPECT_EQ(costs.size(), 9U);
  for (const Json& cost : costs) EXPECT_TRUE(cost["ns"].is_number()) << cost;
}

INSTANTIATE_TEST_SUITE_P(On, RemoteAnswers, testing::ValuesIn(board_hosts()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace zond
