// The programs are those of tests/programs/graphs.
#include <set>

#include "guest/support/call_trees.h"
#include "guest/support/everyday_test.h"

namespace zond {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

class ProgramGraph : public EverydayTest {
 protected:
  void SetUp() override {
    EverydayTest::SetUp();
    shell("cp " + program("graphs") + "/* .");
  }

  // `root` is in the command's program, which must print what it prints by itself.
  static Outcome graph(const std::string& root, const Words& command, const Words& options = {}) {
    Outcome outcome = zond(Words{"graph", "--json", command[0] + ":" + root} + options + Words{"--"} + command);
    EXPECT_THAT("\n" + outcome.err, HasSubstr("\n" + run_program(command).out)) << command[0];
    EXPECT_EQ(outcome.only("summary")["lost"], 0);
    return outcome;
  }
};

TEST_ON_BOTH_ENGINES(ProgramGraph, HasEveryCallOfC) {
  ON_OLDEST_AND_NEWEST();
  EXPECT_THAT(trees_of(graph("handle", {"./c-O0"})), ElementsAre(tree_of_handle("atoi")));
  EXPECT_THAT(trees_of(graph("handle", {"./c-no-plt"})), ElementsAre(tree_of_handle("strtol")));
  const Outcome threads = graph("handle", {"./c-O2", "threads", "25"});
  EXPECT_THAT(trees_of(threads), AllOf(SizeIs(100), Each(tree_of_handle("strtol"))));
  for (const Json& call : threads.rows("call", "handle")) {
    EXPECT_GT(call["probe_ns"], 0);
    EXPECT_LE(call["probe_ns"], call["duration_ns"]);
  }
}

TEST_ON_BOTH_ENGINES(ProgramGraph, AttachesAndLeavesTheCodeAsItWas) {
  ON_OLDEST_AND_NEWEST();
  Process server({"./c-O2", "serve"});
  const std::string pid = std::to_string(server.pid());
  const auto code = [&] {
    return shell("grep r-xp /proc/" + pid +
                 "/maps | grep -E 'c-O2|libc' | while IFS='- ' read -r from to _; do dd if=/proc/" + pid +
                 "/mem bs=4096 skip=$((0x$from / 4096)) count=$(((0x$to - 0x$from) / 4096)) status=none | cksum; done");
  };
  wait_until("the server sleeps", [&] { return contains(read_file("/proc/" + pid + "/stack"), "nanosleep"); });
  const std::string before = code();
  const auto capture = start_zond({"graph", "--json", "./c-O2:handle", "-p", pid});
  wait_until("three trees", [&] { return std::ranges::count(capture->out(), '\n') > 40; });
  EXPECT_NE(code(), before);
  Words trees = trees_of(capture->interrupt());
  trees.pop_back();  // The capture may have ended within it.
  EXPECT_THAT(trees, AllOf(SizeIs(testing::Ge(2)), Each(tree_of_handle("strtol"))));
  EXPECT_EQ(code(), before);
  EXPECT_TRUE(server.is_running());
}

TEST_ON_BOTH_ENGINES(ProgramGraph, FollowsCallsThatDoNotReturn) {
  ON_OLDEST_AND_NEWEST();
  EXPECT_THAT(trees_of(graph("recover", {"./c-O2", "recover", "2"})),
              AllOf(SizeIs(2), Each("recover(_setjmp attempt!unwound(token give_up!unwound(longjmp!unwound)) token)")));
  for (const char* name : {"./cpp-O0", "./cpp-O2"}) {
    EXPECT_THAT(trees_of(graph("app::handle", {name})),
                ElementsAre("app::handle(app::parse<int>(app::check(getppid) app::token app::Guard::~Guard))",
                            "app::handle(app::parse<int>!unwound(app::check!unwound(__cxa_allocate_exception "
                            "__cxa_throw!unwound) app::Guard::~Guard _Unwind_Resume!unwound) __cxa_begin_catch "
                            "app::token __cxa_end_catch)"));
  }
  EXPECT_THAT(trees_of(graph("tree::handle", {"./rust"}, {"--exclude", "std::*", "--exclude", "*rust_*"})),
              ElementsAre("tree::handle(tree::parse(tree::token tree::token) tree::fib(tree::fib(tree::fib tree::fib) "
                          "tree::fib) getppid)",
                          "tree::handle!unwound(tree::parse!unwound)"));
}

TEST_ON_BOTH_ENGINES(ProgramGraph, GivesEachStackItsOwnTrees) {
  ON_OLDEST_AND_NEWEST();
  EXPECT_THAT(trees_of(graph("job", {"./c-O2", "schedule"}, {"./c-O2:schedule", "--exclude", "[gm]*context"})),
              ElementsAre("job(token yield(swapcontext) fib)", "job(token yield(swapcontext) fib(fib fib))",
                          "schedule(swapcontext swapcontext swapcontext swapcontext token)"));
  EXPECT_THAT(trees_of(graph("main.handle", {"./go"}, {"--exclude", "runtime.*"})),
              AllOf(SizeIs(8), Each("main.handle(main.parse(main.token main.token) main.attempt(main.fail!unwound("
                                    "main.attempt.func1)) main.fib(main.fib(main.fib main.fib) main.fib))")));
}

TEST_ON_BOTH_ENGINES(ProgramGraph, ShowsValuesAndTestsThemAtTheRoot) {
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = graph("handle $args $retval if n == 2", {"./c-O2", "handle", "4"});
  EXPECT_THAT(trees_of(outcome), ElementsAre(tree_of_handle("strtol")));
  EXPECT_EQ(outcome.only("call", "handle")["fields"], Json({{"n", 2}, {"ret", 20}}));
  EXPECT_EQ(outcome.only("call", "parse")["ret"], 12);
  EXPECT_EQ(outcome.rows("call", "token")[1]["fields"], Json({{"n", 7}, {"ret", 8}}));
  // These two end at one instruction.
  EXPECT_GT(outcome.only("call", "flush")["ret"], 0);
  EXPECT_EQ(outcome.only("call", "reply")["ret"], outcome.only("call", "flush")["ret"]);
  EXPECT_THAT(trees_of(graph("fib n if n == 2", {"./c-O0"})), ElementsAre("fib(fib fib)"));
  EXPECT_THAT(trees_of(graph("handle if ret == 10", {"./c-O0", "handle", "3"}, {"--depth", "1"})),
              ElementsAre("handle"));
}

TEST_F(ProgramGraph, IsNarrowedAndWidened) {
  SAME_ON_ALL_KERNELS();
  EXPECT_THAT(trees_of(graph("handle", {"./c-O2"}, {"--depth", "2"})), ElementsAre("handle(parse fib reply)"));
  EXPECT_THAT(trees_of(graph("handle", {"./c-O2"}, {"--exclude", "fib", "--exclude", "./c-O2:flush"})),
              ElementsAre("handle(parse(token strtol token) reply)"));
  // What an excluded function calls is not shown as its caller's.
  EXPECT_THAT(trees_of(graph("recover", {"./c-O2", "recover"}, {"--exclude", "attempt"})),
              ElementsAre("recover(_setjmp token)"));
  EXPECT_THAT(trees_of(graph("dispatch", {"./c-O2", "dispatch"})), ElementsAre("dispatch(qsort)"));
  EXPECT_THAT(trees_of(graph("dispatch", {"./c-O2", "dispatch"}, {"--include", "on_*"})),
              ElementsAre("dispatch(qsort(on_compare(strcmp)) on_event(token))"));
  EXPECT_THAT(trees_of(graph("store", {"./c-O2", "request"}, {"--include", "usleep"})),
              ElementsAre(testing::StartsWith("store(usleep(nanosleep")));
  EXPECT_THAT(zond_failing(1, {"graph", "./c-O2:handle", "--include", "on_evnt", "--dry-run"}).err,
              HasSubstr("on_event"));
  EXPECT_THAT(zond_failing(2, {"graph", "vfs_read", "--kernel", "--dry-run"}).err, HasSubstr("graph of a program"));
  EXPECT_THAT(zond_failing(2, {"graph", "./c-O2:tree.c:20", "--dry-run"}).err, HasSubstr("whole functions"));
}

// The emulator has no shadow stacks, so the processor and a process only say that they do.
TEST_F(ProgramGraph, ProbesNoCallInstructionBesideAShadowStack) {
  SAME_ON_ALL_KERNELS();
  shell("echo 'flags : fpu user_shstk' >cpuinfo; mount --bind cpuinfo /proc/cpuinfo");
  afterwards("umount /proc/cpuinfo");
  EXPECT_THAT(trees_of(graph("parse", {"./c-O0"})), ElementsAre("parse(token atoi token)"));
  shell("(cat /proc/1/status; echo 'x86_Thread_features: shstk') | tac >status; mount --bind status /proc/1/status");
  afterwards("umount /proc/1/status");
  const Outcome outcome = graph("parse", {"./c-O0"});
  EXPECT_THAT(trees_of(outcome), ElementsAre("parse(token token)"));
  EXPECT_THAT(outcome.err, HasSubstr("shadow stack"));
}

TEST_F(ProgramGraph, NamesItsLimitsAndItsCost) {
  SAME_ON_ALL_KERNELS();
  const Outcome wide = graph("all", {"./wide-1100"});
  EXPECT_THAT(wide.rows("call"), SizeIs(1000));
  EXPECT_THAT(wide.err, HasSubstr("limit of 1000 functions, and leaves out 100 functions"));

  const Outcome deep = graph("descend", {"./c-O2", "descend", "4100"}, {"--summary"});
  EXPECT_THAT(deep.rows("node"), SizeIs(4000));
  EXPECT_THAT(deep.err, HasSubstr("left out 100 calls deeper than 4000 levels"));

  const Outcome hot = graph("spin", {"./c-O2", "spin", "2000"}, {"--summary"});
  EXPECT_EQ(hot.only("node", "tiny")["hits"], 2000);
  EXPECT_THAT(hot.err,
              AllOf(ContainsRegex("the probes took about .*: 4003 hits"), HasSubstr("--exclude tiny removes them")));
  const Outcome cool = graph("spin", {"./c-O2", "spin", "2000"}, {"--exclude", "tiny"});
  EXPECT_EQ(cool.only("summary")["events"], 4);
  EXPECT_THAT(cool.err, Not(HasSubstr("tiny")));
}

TEST_F(ProgramGraph, GoesOnIntoTheKernel) {
  TAKES_LONG();
  const Outcome outcome =
      graph("enter_kernel $args", {"./c-O2", "kernel"}, {"--kernel", "--no-irqs", "--exclude", "getppid"});
  EXPECT_THAT(trees_of(outcome),
              ElementsAre(AllOf(HasSubstr("mmap(__x64_sys_mmap("), HasSubstr("touch(handle_mm_fault("),
                                HasSubstr("reply(flush"), Not(HasSubstr("getppid")))));
  if (std::filesystem::exists("/sys/kernel/tracing/options/funcgraph-args")) {
    EXPECT_EQ(outcome.only("call", "ksys_mmap_pgoff")["fields"]["len"], 4096);
  } else {
    EXPECT_THAT(outcome.err, HasSubstr("show no arguments"));
  }
}

TEST_F(ProgramGraph, IsSavedForEveryReader) {
  SAME_ON_ALL_KERNELS();
  const Outcome live = graph("request $retval", {"./c-O2", "request-slow", "30"}, {"--off-cpu", "--save", "slow.dat"});
  EXPECT_EQ(zond({"graph", "--json", "--off-cpu", "-i", "slow.dat"}).rows("call"), live.rows("call"));
  for (const Json& call : live.rows("call", "store")) EXPECT_GT(call["off_cpu_ns"], 4e6);
  EXPECT_THAT(trees_of(zond({"graph", "--json", "--over", "7ms", "-i", "slow.dat", "store"})),
              AllOf(SizeIs(30), Each("store(usleep)")));

  zond({"record", "--graph", "./c-O0:request $retval", "-o", "good.dat", "--", "./c-O0", "request", "30"});
  zond({"record", "--graph", "./c-O2:request", "-o", "bad.dat", "--", "./c-O2", "request-bad", "30"});
  const Outcome slower = zond({"diff", "--json", "good.dat", "slow.dat"});
  EXPECT_EQ(slower.rows("change").at(0)["name"], "usleep");
  EXPECT_EQ(slower.rows("change").at(0)["significant"], true);
  EXPECT_THAT(slower.rows("divergence"), SizeIs(0));
  const Json parting = zond({"diff", "--json", "good.dat", "bad.dat"}).only("divergence");
  EXPECT_EQ(Json({parting["chain"], parting["before"], parting["after"]}),
            Json::parse(R"([["request"],"token","fib"])"));
}

using Calls = std::vector<std::pair<size_t, std::string>>;  // each with its depth

// Those of these names, with their depths among themselves.
Calls only(const std::set<std::string>& names, const Calls& calls) {
  Calls kept;
  std::vector<size_t> open;
  for (const auto& [depth, name] : calls) {
    while (!open.empty() && open.back() >= depth) open.pop_back();
    if (!names.contains(name)) continue;
    kept.emplace_back(open.size(), name);
    open.push_back(depth);
  }
  return kept;
}

// uftrace patches a program as it starts it. It cannot do that to Go or to every optimised function, and loses its way
// in an exception.
TEST_F(ProgramGraph, AgreesWithUftrace) {
  SAME_ON_ALL_KERNELS();
  const std::string root = mount_peers();
  SKIP_WITHOUT_PEERS(root);
  const std::set<std::string> of_c = {"handle", "parse", "token", "fib", "reply", "flush", "getppid"};
  const std::set<std::string> of_cpp = {"app::parse", "app::check", "app::token", "app::Guard::~Guard", "getppid"};
  const std::tuple<Words, std::string, std::set<std::string>> runs[] = {
      {{"./c-O0"}, "handle", of_c},
      {{"./c-O2"}, "handle", of_c},
      {{"./cpp-O0", "calm"}, "app::handle", of_cpp},
      {{"./cpp-O2", "calm"}, "app::handle", of_cpp},
      {{"./rust-O0", "calm", "calm"}, "tree::handle", {"tree::handle", "tree::parse", "tree::token", "tree::fib"}}};
  for (const auto& [command, function, names] : runs) {
    const std::string text = shell("chroot " + root + " env -C " + kFolder + " sh -c 'uftrace record --no-event -P . " +
                                   join(command, " ") + " >/dev/null; uftrace replay -f none --no-comment'");
    Calls theirs;
    for (const std::string_view line : split(text, '\n')) {
      if (contains(line, "(")) theirs.emplace_back(line.find_first_not_of(' '), trim(line.substr(0, line.find('('))));
    }
    Calls ours;
    for (const Json& call : graph(function, command).rows("call")) {
      const std::string name = call["name"];
      ours.emplace_back(call["depth"], name.substr(0, name.find('<')));
    }
    EXPECT_EQ(only(names, ours), only(names, theirs)) << command[0];
    EXPECT_THAT(only(names, ours), SizeIs(testing::Ge(10)));
  }
}

}  // namespace
}  // namespace zond
