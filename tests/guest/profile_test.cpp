#include <csignal>

#include "guest/support/timing_test.h"

namespace zond {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// The emulator runs a guest's CPUs in turns, and takes each sample slowly. So this is a low rate.
const Words kSampling = {"profile", "--json", "--rate", "199"};

class Profile : public TimingTest {
 protected:
  // Every sample in the innermost of these functions has the others as its callers, and there are many.
  static void expect_whole(const Outcome& outcome, const std::string& functions) {
    SCOPED_TRACE(functions);
    const double inside = sum(outcome, "hits", functions.substr(0, functions.find(' ')));
    EXPECT_GE(inside, 10) << outcome;
    EXPECT_EQ(sum(outcome, "hits", functions), inside) << outcome;
  }

  // What a thread of `sleepers` has measured itself.
  static double own_time(const Outcome& outcome, const std::string& thread) {
    return std::stod(outcome.err.substr(outcome.err.find(thread + " ") + thread.size()));
  }
};

// With 1,200 samples, 5 points are three and a half standard deviations.
TEST_F(Profile, FindsKnownSharesAsPerfDoes) {
  TAKES_LONG();
  const Outcome outcome = zond({"profile", "--json", "--rate", "299", "--", "perf", "record", "-q", "-N", "-B", "-e",
                                "cpu-clock", "-F", "293", "-o", "/tmp/perf.data", timing("busy"), "shares", "7000"});
  afterwards("rm /tmp/perf.data");
  const std::string by_perf = shell("perf script -i /tmp/perf.data -F ip,sym | awk '{ print $2 }'");
  const auto of_perf = [&](const std::string& name) {
    return static_cast<double>(std::ranges::count(split(by_perf, '\n'), name));
  };
  const auto total = [&](const std::string& name) { return outcome.only("function", name)["total_ns"].get<double>(); };
  const double all = total("half") + total("other_half");
  for (const auto& [name, share] : {std::pair{"half", 0.5}, {"three_tenths", 0.3}, {"fifth", 0.2}}) {
    EXPECT_NEAR(total(name) / all, share, 0.05) << name;
    EXPECT_NEAR(of_perf(name) / (of_perf("half") + of_perf("three_tenths") + of_perf("fifth")), share, 0.05) << name;
  }
  EXPECT_LT(outcome.only("function", "other_half")["self_ns"], 0.1 * all);
  expect_whole(outcome, "fifth other_half shares main");
  EXPECT_GT(sum(outcome, "hits", "spin fifth"), 0.5 * sum(outcome, "hits", "fifth")) << "it is inlined";
}

TEST_F(Profile, OfEveryCpuHasKernelAndUserCodeTogether) {
  ON_OLDEST_AND_NEWEST();
  Process busy({timing("busy"), "faults", "600000"});
  const Outcome outcome = zond(kSampling + Words{"-d", "1"});
  expect_whole(outcome, "touches_pages main");
  EXPECT_GT(sum(outcome, "hits", "asm_exc_page_fault touches_pages main"), 0) << outcome;
  for (const Json& row : outcome.rows("stack")) {
    EXPECT_EQ(row["state"], "cpu");
    EXPECT_EQ(row["comm"] == "busy", row["pid"] == busy.pid()) << row;
    EXPECT_THAT(row["comm"].get<std::string>(), Not(HasSubstr("zond")));
  }
}

TEST_F(Profile, StacksAreWholeThroughSignalsTheVdsoLateLibrariesAndCompiledCode) {
  ON_OLDEST_AND_NEWEST();
  afterwards("rm /tmp/perf-*.map");
  const std::string busy = timing("busy");
  const Outcome outcome =
      zond(kSampling + Words{"--", "sh", "-c",
                             busy + " signal 700; " + busy + " clock 700; " + busy + " library 700 " +
                                 timing("libplugin.so") + "; " + busy + " jit 700"});
  EXPECT_GE(sum(outcome, "hits", "in_handler sigreturn"), 10) << outcome;
  EXPECT_GE(sum(outcome, "hits", "raise raises main"), sum(outcome, "hits", "in_handler"));
  expect_whole(outcome, "reads_clock main");
  EXPECT_GE(sum(outcome, "hits", "clock_gettime clock_gettime now_ms reads_clock"), 5)
      << "the vDSO's, and the C library's";
  expect_whole(outcome, "in_plugin calls_loaded main");
  EXPECT_GE(sum(outcome, "hits", "JS:*count down app.js:7 calls_loaded main"), 10) << outcome;
}

TEST_F(Profile, StacksAreWholeInCppRustAndGo) {
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = zond(
      kSampling + Words{"--", "sh", "-c", timing("busy-cpp") + "; " + timing("busy-rust") + "; " + timing("busy-go")});
  EXPECT_GE(sum(outcome, "hits", "shop::Till::add_up"), 10);
  for (const Json& row : outcome.rows("stack")) {
    if (contains(frames(row), "shop::Till::add_up")) {
      EXPECT_THAT(frames(row), ContainsRegex("shop::serve .* start_thread clone3? $"));
    }
  }
  expect_whole(outcome, "busy_rust::add_up busy_rust::serve");
  EXPECT_GE(sum(outcome, "hits", "main.addUp main.serve main.main runtime.main"), 10) << outcome;
}

TEST_F(Profile, AStackThatWasCutShortSaysSo) {
  SAME_ON_ALL_KERNELS();
  const Outcome cut = zond(kSampling + Words{"--", timing("busy"), "deep", "700"});
  EXPECT_GE(sum(cut, "hits", "descend [cut short]"), 0.9 * sum(cut, "hits", "spin descend"));
  EXPECT_THAT(cut.err, ContainsRegex("[0-9]+ of [0-9]+ user stacks \\([0-9.]+%\\) were cut short"));
  expect_whole(zond(kSampling + Words{"--stack-size", "64K", "--", timing("busy"), "deep", "700"}), "deep main");
}

TEST_F(Profile, NamesAProcessInAContainerAndFollowsACgroup) {
  SAME_ON_ALL_KERNELS();
  shell("mount -t cgroup2 none /sys/fs/cgroup; mkdir /sys/fs/cgroup/box");
  afterwards("until rmdir /sys/fs/cgroup/box; do sleep 0.1; done; umount /sys/fs/cgroup");
  const Process outside({timing("busy"), "signal", "600000"});
  Process box({"unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c",
               "echo 0 >/sys/fs/cgroup/box/cgroup.procs; mount -t tmpfs none /opt; cp " + timing("busy") +
                   " /opt/boxed; echo ready; exec /opt/boxed shares 600000"});
  box.wait_for("ready");
  const Outcome outcome = zond(kSampling + Words{"--cgroup", "/box", "-d", "1.5"});
  box.signal(SIGKILL);
  expect_whole(outcome, "half shares main");
  EXPECT_EQ(sum(outcome, "hits", "raises"), 0);
}

TEST_F(Profile, AsksDebuginfodOnlyWhenTold) {
  SAME_ON_ALL_KERNELS();
  afterwards("rm -rf /tmp/served /tmp/fetched");
  shell("ip link set lo up; id=$(readelf -n " + timing("busy") +
        " | sed -n 's/.*Build ID: //p'); mkdir -p /tmp/served/buildid/$id; cp " + timing("busy") +
        " /tmp/served/buildid/$id/debuginfo");
  Process server({"/usr/bin/python3", "-u", "-m", "http.server", "-b", "127.0.0.1", "-d", "/tmp/served", "8002"});
  server.wait_for("Serving");
  const auto with = [&](const std::string& urls) {
    return run_program(Words{"env", "DEBUGINFOD_URLS=" + urls, "DEBUGINFOD_CACHE_PATH=/tmp/fetched", built("zond")} +
                       kSampling + Words{"--", timing("busy-bare"), "shares", "700"});
  };
  const Outcome unnamed = with("");
  EXPECT_EQ(sum(unnamed, "hits", "half"), 0);
  EXPECT_GE(sum(unnamed, "hits", "[busy-bare] __libc_start_call_main"), 10) << unnamed;
  EXPECT_THAT(server.err(), Not(HasSubstr("GET")));
  expect_whole(with("http://127.0.0.1:8002"), "half shares main");
}

TEST_F(Profile, OffCpuHasKnownSleepsAndTheirWakers) {
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond({"profile", "--json", "--off-cpu", "--", timing("sleepers")});
  // A thread's own clock also counts its waits for a CPU.
  for (const auto& [thread, function] : {std::pair{"napper", "nap"}, {"reader", "await_byte"}})
    EXPECT_NEAR(sum(outcome, "total_ns", function), own_time(outcome, thread), 0.02 * own_time(outcome, thread))
        << outcome;
  EXPECT_GE(sum(outcome, "total_ns", "nap time_calls napper", "sleep"), 0.98e9);
  EXPECT_EQ(sum(outcome, "total_ns", "", "cpu"), 0);
  const Json longest = outcome.rows("stack").at(0);
  EXPECT_THAT(frames(longest), HasSubstr("read await_byte time_calls reader"));
  EXPECT_EQ(longest["reason"], "pipe");
  EXPECT_EQ(longest["waker"]["comm"], "worker");
  EXPECT_EQ(longest["waker"]["tid"], longest["pid"]);
  EXPECT_THAT(frames(longest["waker"]), HasSubstr("pipe_write"));
  for (const Json& row : outcome.rows("stack")) {
    if (row["reason"] == "timer") {
      EXPECT_THAT(frames(row["waker"]), HasSubstr("hrtimer_wakeup"));
    }
  }
}

TEST_F(Profile, WallAddsUpToTheTimeOfEachThreadAlsoOfOneThatNeverWakes) {
  ON_OLDEST_AND_NEWEST();
  Process sleeper({timing("sleepers"), "for-good"});
  sleeper.wait_for("ready");
  const Process first({"taskset", "1", timing("busy"), "shares", "600000"});
  const Process second({"taskset", "1", timing("busy"), "shares", "600000"});
  const std::vector<pid_t> all = {sleeper.pid(), first.pid(), second.pid()};
  const Outcome outcome = zond({"profile", "--json", "--wall", "-d", "2", "-p",
                                join(each_of(all, [](pid_t id) { return std::to_string(id); }), ",")});
  std::map<pid_t, double> by_thread;
  for (const Json& row : outcome.rows("stack")) by_thread[row["tid"]] += row["total_ns"].get<double>();
  ASSERT_EQ(by_thread.size(), 3) << outcome;
  const double elapsed = sum(outcome, "total_ns", "pause sleep_for_good main", "sleep");
  EXPECT_NEAR(elapsed, 2.1e9, 0.11e9) << outcome;
  for (const pid_t id : all) EXPECT_NEAR(by_thread[id], elapsed, 0.02 * elapsed) << outcome;
  EXPECT_GE(sum(outcome, "total_ns", "", "runqueue"), 0.95 * elapsed) << "two share one CPU";
  EXPECT_GE(sum(outcome, "total_ns", "shares main", "cpu"), 0.2 * elapsed);
}

TEST_F(Profile, WeighsAProbesHitsByAFieldOrTheirDuration) {
  REQUIRES(Feature::uprobes);
  SAME_ON_ALL_KERNELS();
  const Outcome asked = zond({"profile", "--json", "libc:usleep us=$arg1:u32", "--of", "us", "--", timing("sleepers")});
  EXPECT_EQ(sum(asked, "sum", "usleep nap time_calls napper"), 1'000'000) << asked;
  EXPECT_EQ(sum(asked, "hits", "usleep nap time_calls napper"), 5);
  EXPECT_EQ(asked.only("function", "usleep")["self_sum"], 1'800'000);
  const Outcome timed =
      zond({"profile", "--json", "syscall:clock_nanosleep", "--of", "duration", "--", timing("sleepers")});
  EXPECT_NEAR(sum(timed, "total_ns", "nap time_calls"), own_time(timed, "napper"), 0.05e9) << timed;
}

TEST_F(Profile, SamplesByAnotherEvent) {
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = zond(kSampling + Words{"--event", "page-faults", "--", timing("busy"), "faults", "1000"});
  const Json first = outcome.rows("function").at(0);
  EXPECT_EQ(first["name"], "touches_pages");
  EXPECT_GT(first["self_sum"], 256);
  EXPECT_TRUE(first["self_ns"].is_null());
  EXPECT_THAT(zond_failing(1, {"profile", "--event", "cache-misses", "-d", "1"}).err, HasSubstr("no such counter"));
}

TEST_F(Profile, ARecordingAnswersAlikeWithoutTheProgramAndMakesEveryFile) {
  SAME_ON_ALL_KERNELS();
  shell("mkdir /tmp/files; cp " + timing("busy") + " /tmp/files/gone");
  afterwards("rm -r /tmp/files");
  const std::string saved = "/tmp/files/saved.dat";
  const Outcome live = zond(kSampling + Words{"--wall", "--save", saved, "-o", "/tmp/files/live.svg", "--",
                                              "/tmp/files/gone", "shares", "1000"});
  shell("rm /tmp/files/gone");
  const Outcome read = zond({"profile", "--json", "-i", saved});
  EXPECT_EQ(read.rows("stack"), live.rows("stack"));
  EXPECT_EQ(read.rows("function"), live.rows("function"));
  EXPECT_THAT(read_file("/tmp/files/live.svg"), HasSubstr("<title>three_tenths: "));

  const Outcome samples = zond({"profile", "--json", "--on-cpu", "-i", saved, "-o", "/tmp/files/cpu.folded"});
  EXPECT_EQ(std::stod(shell("awk '/;main;shares;half[; ]/ { n += $NF } END { print n }' /tmp/files/cpu.folded")),
            sum(samples, "hits", "half shares main"));
  EXPECT_THAT(zond({"export", saved, "-f", "folded"}).out, HasSubstr(";main;shares;other_half;fifth;spin "));
  zond({"profile", "-i", saved, "-o", "/tmp/files/report.html"});
  EXPECT_THAT(read_file("/tmp/files/report.html"), HasSubstr("<tr><td>spin<td"));
  EXPECT_THAT(zond({"profile", "-i", saved, "--on-cpu"}).out,
              ContainsRegex("Self +Total +Object +Function\n[^\n]*gone +spin\n"));
  EXPECT_THAT(zond({"profile", "-i", saved, "--tree"}).out, ContainsRegex("  main\n[^\n]*    shares\n"));
  EXPECT_THAT(shell("trace-cmd report " + saved), HasSubstr("period="));
}

TEST_F(Profile, EachIntervalHasItsOwnPartOfASleep) {
  SAME_ON_ALL_KERNELS();
  Process sleeper({timing("sleepers"), "for-good"});
  sleeper.wait_for("ready");
  const Outcome outcome =
      zond({"profile", "--json", "--off-cpu", "--interval", "0.5", "-d", "2", "-p", std::to_string(sleeper.pid())});
  const std::vector<Json> rows = outcome.rows("stack");
  ASSERT_GE(rows.size(), 3) << outcome;
  EXPECT_GT(rows[1]["ts_ns"], rows[0]["ts_ns"]);
  EXPECT_NEAR(sum(outcome, "total_ns", "sleep_for_good"), 2.1e9, 0.11e9);
}

}  // namespace
}  // namespace zond
