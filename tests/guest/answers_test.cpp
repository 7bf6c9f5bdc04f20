// hist, watch: and latency, each against a cause that the test has planted.
#include <fcntl.h>

#include <csignal>

#include "base/file.h"
#include "base/strings.h"
#include "guest/support/guest_test.h"

namespace zond {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Words planting(const Words& steps) { return Words{"--", workload("causes")} + steps; }

// "{"comm":"a"} 65..128 10", in the order of the output.
std::vector<std::string> buckets_of(const Outcome& outcome) {
  std::vector<std::string> buckets;
  for (const Json& row : outcome.rows("bucket")) {
    const std::string range = row.contains("low") ? " " + row["low"].dump() + ".." + row["high"].dump() : "";
    buckets.push_back(row["key"].dump() + range + " " + row["hits"].dump());
  }
  return buckets;
}

std::vector<Json> steps_of(const Json& worst, const std::string& what) {
  std::vector<Json> steps;
  for (const Json& step : worst["steps"]) {
    if (step["what"] == what) steps.push_back(step);
  }
  return steps;
}

class Hist : public GuestTest {
 protected:
  // Aggregates in the kernel, then on the host, and expects the same of both.
  static Outcome both_ways(const Words& question, const Words& command) {
    Outcome in_kernel = zond(Words{"hist", "--json"} + question + command);
    const Outcome on_host = zond(Words{"hist", "--json", "--engine", "host"} + question + command);
    EXPECT_EQ(in_kernel.only("aggregation")["where"], "kernel") << in_kernel;
    EXPECT_EQ(on_host.only("aggregation")["where"], "host");
    EXPECT_EQ(buckets_of(in_kernel), buckets_of(on_host));
    EXPECT_EQ(in_kernel.rows("distribution"), on_host.rows("distribution"));
    return in_kernel;
  }
};

TEST_ON_BOTH_ENGINES(Hist, GivesTheSameBucketsInTheKernelAndOnTheHost) {
  REQUIRES(Feature::hist_triggers);
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = both_ways({"syscalls:sys_enter_write if fd == 77", "--by", "comm,fd", "--of", "count"},
                                    planting({"write=2,0", "write=90,128", "thread_write=7,129", "write=1,70000"}));
  const std::string key = R"({"comm":"causes","fd":77} )";
  EXPECT_THAT(buckets_of(outcome),
              ElementsAre(key + "0..1 2", key + "65..128 90", key + "129..256 7", key + "65537..131072 1"));
  EXPECT_EQ(outcome.only("distribution")["p50"], 128);
  EXPECT_EQ(outcome.only("distribution")["p99"], 129);
  EXPECT_THAT(outcome.err, HasSubstr("aggregating in the kernel"));
}

TEST_ON_BOTH_ENGINES(Hist, HasBucketsForValuesWithoutALogarithm) {
  REQUIRES(Feature::hist_triggers);
  SAME_ON_ALL_KERNELS();
  const Words closing = {"--", workload("calls"), "close=-2", "close=-70000", "close=0", "close=1", "close=3"};
  const Outcome outcome = both_ways({"__x64_sys_close fd=+112($arg1):s32 if fd != 3", "--of", "fd"}, closing);
  EXPECT_THAT(buckets_of(outcome), ElementsAre("{} null..-1 2", "{} 0..1 2"));
  const Words of_address = {"hist", "--json", "__x64_sys_close at=$arg1:u64", "--of", "at", "--engine", "kernel"};
  EXPECT_THAT(buckets_of(zond(of_address + closing)), ElementsAre("{} 9223372036854775809..18446744073709551615 5"));
}

TEST_ON_BOTH_ENGINES(Hist, KeepsOddTaskNamesApartAtAProbe) {
  REQUIRES(Feature::hist_triggers, Feature::btf);
  SAME_ON_ALL_KERNELS();
  const Outcome outcome =
      both_ways({"ksys_write fd count if fd == 77", "--by", "comm", "--of", "count", "--step", "100"},
                planting({"name=\n } hitcount: 9", "write=3,150", "name=a, b: c", "write=2,99"}));
  EXPECT_THAT(buckets_of(outcome),
              ElementsAre(R"({"comm":"\n } hitcount: 9"} 100..199 3)", R"({"comm":"a, b: c"} 0..99 2)"));
}

// task_newtask has the child's comm and pid as fields.
TEST_ON_BOTH_ENGINES(Hist, OverSeveralKindsOfEventMeansTheTaskByCommAndPid) {
  REQUIRES(Feature::hist_triggers);
  SAME_ON_ALL_KERNELS();
  const Words forking = {"--", workload("calls"), "name=parent", "child=0"};
  const Words probes = {"task:task_newtask", "sched:sched_process_fork"};
  EXPECT_THAT(buckets_of(both_ways(probes + Words{"--by", "comm"}, forking)), ElementsAre(R"({"comm":"parent"} 2)"));
  for (const std::string key : {"tid", "pid", "cpu"}) {
    const Json bucket = zond(Words{"hist", "--json", "--by", key} + probes + forking).only("bucket");
    EXPECT_EQ(bucket["hits"], 2) << key;
    EXPECT_TRUE(bucket["key"][key].is_number()) << bucket;
  }
}

TEST_ON_BOTH_ENGINES(Hist, TimesCallsInTheKernelEvenWhenTheyNest) {
  REQUIRES(Feature::hist_triggers);
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond({"hist", "--json", "ep_loop_check_proc", "__x64_sys_nanosleep", "syscall:getppid",
                                "--by", "probe,comm", "--of", "duration", "--engine", "kernel", "--max-keys", "128",
                                "--", workload("calls"), "epoll=4", "sleep=300", "getppid=50"});
  std::map<std::string, Json> by_probe;
  for (const Json& row : outcome.rows("distribution")) by_probe[row["key"]["probe"]] = row;
  EXPECT_EQ(by_probe["ep_loop_check_proc"]["hits"], 1 + 2 + 3 + 4) << outcome;
  EXPECT_EQ(by_probe["syscall:getppid"]["hits"], 50);
  EXPECT_EQ(by_probe["__x64_sys_nanosleep"]["key"]["comm"], "calls");
  EXPECT_GE(by_probe["__x64_sys_nanosleep"]["p50"], 300e6);
  EXPECT_LT(by_probe["__x64_sys_nanosleep"]["p50"], 30e9);
}

TEST_F(Hist, AggregatesAProgramsCallsByValueDurationAndCaller) {
  REQUIRES(Feature::hist_triggers, Feature::uprobes);
  SAME_ON_ALL_KERNELS();
  const std::string probe = workload("causes") + ":malloc size=%di if size == 3000";
  const Words command = planting({"malloc=40,3000", "malloc=5,10"});
  EXPECT_THAT(buckets_of(zond(Words{"hist", "--json", probe, "--of", "size", "--engine", "kernel"} + command)),
              ElementsAre("{} 2049..4096 40"));
  const Outcome timed = zond(Words{"hist", "--json", probe, "--of", "duration", "--engine", "kernel"} + command);
  EXPECT_EQ(timed.only("distribution")["hits"], 40);
  const std::string sample = built("programs/sample-O2");
  EXPECT_EQ(
      zond({"hist", "--json", sample + ":from_odd", "--of", "duration", "--engine", "kernel", "--", sample, "stacks"})
          .only("distribution")["hits"],
      500);
  EXPECT_THAT(buckets_of(zond(Words{"hist", "--json", probe, "--by", "caller"} + command)),
              ElementsAre(R"({"caller":"take_memory"} 40)"));
}

TEST_F(Hist, GroupsByStackOnTheHostAndFromTheRecording) {
  SAME_ON_ALL_KERNELS();
  const Words question = {"hist", "--json", "write_null", "--by", "caller,stack"};
  const Outcome live = zond(question + Words{"--save", "/tmp/hist.dat"} + planting({"write=12,1"}));
  const Json bucket = live.only("bucket");
  EXPECT_EQ(bucket["hits"], 12);
  EXPECT_EQ(bucket["key"]["caller"], "vfs_write");
  EXPECT_THAT(bucket["key"]["stack"].get<Words>(), Contains(StartsWith("ksys_write+")));
  EXPECT_EQ(zond(question + Words{"-i", "/tmp/hist.dat"}).only("bucket"), bucket);
}

TEST_F(Hist, ReportsDroppedKeysAndRenamedTasks) {
  REQUIRES(Feature::hist_triggers);
  SAME_ON_ALL_KERNELS();
  use_engine("tracefs");
  for (const char* engine : {"kernel", "host"}) {
    const Outcome outcome = zond(Words{"hist", "--json", "syscalls:sys_enter_write", "--by", "count,comm", "--max-keys",
                                       "128", "--engine", engine} +
                                 planting({"sizes=200", "name=other"}));
    EXPECT_EQ(outcome.rows("bucket").size(), 128U);
    EXPECT_EQ(outcome.only("aggregation")["dropped"], 72);
    EXPECT_THAT(outcome.err, HasSubstr("dropped 72 hits"));
    EXPECT_EQ(contains(outcome.err, "128 hits came from tasks that were renamed"), engine == std::string("kernel"));
  }
}

TEST_F(Hist, ShowsIntervalsAndLeavesNothingWhenKilled) {
  REQUIRES(Feature::hist_triggers);
  SAME_ON_ALL_KERNELS();
  use_engine("tracefs");
  const auto process = start_zond({"hist", "--json", "syscall:close", "--by", "fd,ret", "--interval", "200ms"});
  for (const char* times : {"7", "5"}) {
    shell(workload("causes") + " bad_close=" + times);
    wait_until("its interval", [&] {
      int sum = 0;
      const std::string out = process->out();
      for (const Json& row : Outcome{.out = out.substr(0, out.rfind('\n') + 1)}.rows("bucket"))
        sum += row["key"] == Json({{"fd", 999}, {"ret", -9}}) && row.contains("ts_ns") ? row["hits"].get<int>() : 0;
      return sum == (times[0] == '7' ? 7 : 12);
    });
  }
  EXPECT_THAT(tracefs_read("dynamic_events"), HasSubstr("s:synthetic/zond_"));
  process->signal(SIGKILL);
  process->finish();
  wait_until("the agent has undone it", [&] { return changes().empty(); });
}

TEST_F(Hist, CountsTracepointsInTheKernelAsEventsWould) {
  REQUIRES(Feature::hist_triggers);
  SAME_ON_ALL_KERNELS();
  use_engine("tracefs");
  const Words question = {"count", "--json", "--per-cpu", "syscalls:sys_enter_getppid", "syscalls:sys_*_execve"};
  const Words command = {"--", "taskset", "1", workload("calls"), "getppid=30", "cpu=1", "thread=70"};
  const Outcome in_kernel = zond(question + command);
  const auto calls = in_kernel.rows("count", "sys_enter_getppid");
  ASSERT_EQ(calls.size(), 2U);
  EXPECT_EQ(calls[0]["hits"], 30);
  EXPECT_EQ(calls[1]["hits"], 70);
  EXPECT_EQ(in_kernel.only("count", "sys_enter_execve")["hits"], 1);
  const Outcome from_events = zond(question + Words{"--save", "/tmp/count.dat"} + command);
  EXPECT_EQ(from_events.rows("count", "sys_enter_getppid"), calls);
  EXPECT_EQ(from_events.only("summary"), in_kernel.only("summary"));
  EXPECT_THAT(zond(question + Words{"--dry-run"}).out, HasSubstr("hist:keys=common_cpu"));
}

class Watch : public GuestTest {};

TEST_F(Watch, ShowsWhoWroteWhatInOrderWithOtherProbes) {
  REQUIRES(Feature::watchpoints);
  ON_OLDEST_AND_NEWEST();
  afterwards("echo 60 >/proc/sys/vm/swappiness");
  // The hits of all watchpoints come by one kprobe, and another zond's must not show among ours.
  const auto other = start_zond({"count", "--json", "watch:jiffies/8"});
  const Outcome outcome =
      zond({"trace", "--json", "watch:vm_swappiness", "proc_sys_write", "--stack", "--save", "/tmp/watch.dat", "--",
            "sh", "-c", "for v in 11 22 33; do echo $v >/proc/sys/vm/swappiness; done"});
  const std::vector<Json> events = outcome.rows("event");
  ASSERT_EQ(events.size(), 6U) << outcome;
  for (int i = 0; i < 3; ++i) {
    const Json& hit = events[2 * i + 1];
    EXPECT_EQ(events[2 * i]["name"], "proc_sys_write");
    EXPECT_EQ(hit["name"], "watch:vm_swappiness");
    EXPECT_EQ(hit["fields"]["value"], 11 * (i + 1));
    EXPECT_EQ(hit["comm"], "sh");
    EXPECT_THAT(hit["stack"][0].get<std::string>(), testing::ContainsRegex("proc_(dointvec|int_conv)"));
  }
  EXPECT_THAT(outcome.err, HasSubstr("the size of 'vm_swappiness' is not known"));
  EXPECT_EQ(zond({"trace", "--json", "watch:vm_swappiness", "--stack", "-i", "/tmp/watch.dat"}).rows("event"),
            outcome.rows("event", "watch:vm_swappiness"));
  EXPECT_GT(other->interrupt().only("count")["hits"], 3);
}

TEST_F(Watch, FindsAProgramsVariableAndItsSize) {
  REQUIRES(Feature::watchpoints);
  ON_OLDEST_AND_NEWEST();
  const Outcome usage = zond(Words{"hist", "--json", "watch:" + workload("causes") + ":watched:rw", "--by", "caller"} +
                             planting({"store=30", "thread_store=20", "load=7"}));
  EXPECT_THAT(buckets_of(usage), ElementsAre(R"({"caller":"store_watched"} 50)", R"({"caller":"load_watched"} 7)"));
  EXPECT_EQ(usage.only("aggregation")["where"], kernel_has(Feature::hist_triggers) ? "kernel" : "host");
  EXPECT_EQ(usage.only("summary")["missed"], 0);
  EXPECT_THAT(usage.err, Not(HasSubstr("size")));
}

TEST_F(Watch, FollowsAPositionIndependentProgramAsCommandAndByPid) {
  REQUIRES(Feature::watchpoints);
  SAME_ON_ALL_KERNELS();
  const std::string probe = "watch:bash:last_command_exit_value if value == 77";
  EXPECT_FALSE(zond({"trace", "--json", probe, "--", "bash", "-c", "(exit 77); :"}).rows("event").empty());

  Process bash({"bash", "-c", "echo ready; until [[ -e /tmp/watch_go ]]; do sleep 0.1; done; (exit 77); :"});
  bash.wait_for("ready");
  const auto process = start_zond({"trace", "--json", probe, "-p", std::to_string(bash.pid())});
  shell("touch /tmp/watch_go");
  EXPECT_EQ(process->finish().rows("event").at(0)["tid"], bash.pid());
}

TEST_F(Watch, LeavesOutAChildsOwnCopyOfTheVariable) {
  REQUIRES(Feature::watchpoints);
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond({"trace", "--json", "watch:bash:last_command_exit_value if value == 77 || value == 78",
                                "--", "bash", "-c", "( (exit 78); :); (exit 77); :"});
  ASSERT_FALSE(outcome.rows("event").empty()) << outcome;
  for (const Json& hit : outcome.rows("event")) EXPECT_EQ(hit["fields"]["value"], 77);
}

TEST_F(Watch, ExplainsWhatTheHardwareCannotDo) {
  REQUIRES(Feature::watchpoints);
  SAME_ON_ALL_KERNELS();
  EXPECT_THAT(zond_failing(1, {"trace", "watch:jiffies+2/4"}).err, HasSubstr("not aligned to its size of 4 bytes"));
  EXPECT_THAT(zond_failing(1, Words{"trace", "watch:" + workload("causes") + ":watched_array"} + planting({})).err,
              HasSubstr("has 32 bytes, and the hardware watches 1, 2, 4 or 8"));
  const Words four = {"watch:jiffies/8", "watch:vm_swappiness", "watch:panic_timeout", "watch:max_threads"};
  EXPECT_THAT(zond_failing(1, Words{"trace", "watch:nr_threads"} + four).err, HasSubstr("too many watchpoints"));
  const auto other = start_zond(Words{"hist", "--json", "--by", "probe,caller", "--interval", "100ms"} + four);
  EXPECT_THAT(zond_failing(1, {"trace", "watch:nr_threads"}).err, HasSubstr("4 debug registers are taken"));
  wait_until("the tick has written jiffies", [&] {
    const std::string by = R"("probe":"watch:jiffies/8","caller":)";
    return contains(other->out(), by + R"("tick_do_update_jiffies64")") || contains(other->out(), by + R"("do_timer")");
  });
  EXPECT_EQ(other->interrupt().status, 0);
}

class Latency : public GuestTest {};

TEST_ON_BOTH_ENGINES(Latency, NamesTheHogThatKeptASleeperWaiting) {
  const Words saving = uses_bpf() ? Words() : Words{"--save", "/tmp/wakeup.dat"};
  const Outcome outcome =
      zond(Words{"latency", "wakeup", "--json", "--comm", "sleeper"} + saving + planting({"hog=20"}));
  const Json row = outcome.only("latency", "sleeper");
  const Json worst = outcome.only("worst");
  EXPECT_GE(row["max_ns"], 20e6);
  EXPECT_EQ(worst["latency_ns"], row["max_ns"]);
  EXPECT_EQ(steps_of(worst, "woken").at(0)["name"], "hog") << outcome;
  const Json ran = steps_of(worst, "ran").at(0);
  EXPECT_EQ(ran["name"], "hog");
  EXPECT_GE(ran["duration_ns"], 10e6);
  EXPECT_LE(ran["duration_ns"], worst["latency_ns"]);
  EXPECT_THAT(ran["text"], HasSubstr("(real-time 50) ran in its place"));
  if (saving.empty()) return;
  EXPECT_EQ(zond({"latency", "wakeup", "--json", "--comm", "sleeper", "-i", "/tmp/wakeup.dat"}).only("worst"), worst);
  EXPECT_THAT(zond_failing(1, {"latency", "block", "-i", "/tmp/wakeup.dat"}).err,
              HasSubstr("needs block:block_rq_issue"));
}

TEST_ON_BOTH_ENGINES(Latency, TimesEachInterruptHandler) {
  if (uses_bpf()) {
    REQUIRES(!Feature::preempt_rt);
  }
  const Outcome outcome = zond(Words{"latency", "irq", "--json"} + planting({"udp=200", "hog=50"}));
  EXPECT_EQ(outcome.only("latency", "NET_RX")["hits"], 200);
  EXPECT_EQ(outcome.only("latency", "NET_RX")["context"], "softirq");
  EXPECT_EQ(outcome.only("latency", "local_timer")["context"], "hardirq");
  EXPECT_EQ(outcome.only("worst")["latency_ns"], outcome.rows("latency").at(0)["max_ns"]);
}

TEST_F(Latency, PutsAWorkItemsWaitBesideItsRunTime) {
  REQUIRES(Feature::test_modules);
  SAME_ON_ALL_KERNELS();
  shell("insmod " + test_module("zond_work"));
  afterwards("rmmod zond_work");
  const Outcome outcome = zond({"latency", "workqueue", "--json", "--", "cat", "/proc/zond_work", "/proc/zond_work"});
  const Json first = outcome.only("latency", "first_work");
  const Json second = outcome.only("latency", "second_work");
  EXPECT_EQ(first["hits"], 2);
  EXPECT_GE(first["run_p50_ns"], 19e6);
  EXPECT_GE(second["p50_ns"], 19e6);
  EXPECT_LT(first["max_ns"], second["max_ns"]);
  EXPECT_EQ(second["queued_by"], "cat");
  EXPECT_EQ(outcome.only("worst")["name"], "second_work");
}

TEST_F(Latency, SeesWhoQueuesWorkAndWaitsForADiskOnAStockKernel) {
  REQUIRES(Feature::stock_modules);
  ON_OLDEST_AND_NEWEST();
  const Outcome work = zond({"latency", "workqueue", "--json", "--", "cat", "/proc/sys/vm/stat_refresh"});
  EXPECT_GE(work.only("latency", "refresh_vm_stats")["hits"], 2);
  EXPECT_EQ(work.only("latency", "refresh_vm_stats")["queued_by"], "cat");

  shell("modprobe -d $GUEST_KERNEL_DIR/package null_blk irqmode=2 completion_nsec=20000000");
  afterwards("rmmod null_blk");
  const Outcome disk = zond(
      {"latency", "block", "--json", "--", "dd", "if=/dev/nullb0", "of=/dev/null", "iflag=direct", "bs=8k", "count=9"});
  EXPECT_EQ(disk.only("latency", "nullb0")["hits"], 9);
  EXPECT_GE(disk.only("latency", "nullb0")["p50_ns"], 19.8e6);
  EXPECT_EQ(steps_of(disk.only("worst"), "submitted").at(0)["name"], "dd");

  const Fd in_use = open_file("/dev/nullb0", O_RDONLY);  // Linux 5.10 traces no other device.
  const Outcome traced = zond({"trace", "--tracer", "blk", "--", "dd", "if=/dev/nullb0", "of=/dev/null", "iflag=direct",
                               "bs=8k", "skip=5", "count=1"});
  EXPECT_THAT(traced.out, HasSubstr(" 80 + 16 [dd]"));
  EXPECT_EQ(trim(read_file("/sys/block/nullb0/trace/enable")), "0");
}

TEST_ON_BOTH_ENGINES(Latency, CountsSystemCallsWithTheirErrors) {
  REQUIRES(!Feature::irqsoff);
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond(Words{"latency", "syscall", "--json"} + planting({"bad_close=6", "sleep=200"}));
  EXPECT_EQ(outcome.only("latency", "close")["errors"], 6);
  EXPECT_EQ(outcome.only("latency", "close")["errno"], "EBADF");
  EXPECT_GE(outcome.only("latency", "clock_nanosleep")["max_ns"], 200e6);
  EXPECT_THAT(zond_failing(1, {"latency", "irqsoff", "--engine", "auto"}).err,
              AllOf(HasSubstr("CONFIG_IRQSOFF_TRACER"), HasSubstr("zond latency irq")));
}

// Half a second stands well clear of the pauses that an emulated CPU has by itself.
TEST_F(Latency, FindsAStretchWithInterruptsOrPreemptionOff) {
  REQUIRES(Feature::irqsoff);
  // The kernel drops a stretch if another CPU sets a record meanwhile, as one that waits for the emulator does.
  afterwards("echo 1 > /sys/devices/system/cpu/cpu1/online");
  ASSERT_EQ(run_program({"sh", "-c", "echo 0 > /sys/devices/system/cpu/cpu1/online"}).status, 0);
  const std::string module = "$GUEST_KERNEL_DIR/linux-source-*/kernel/trace/preemptirq_delay_test.ko";
  for (const auto& [kind, mode] : {std::pair{"irqsoff", "irq"}, {"preemptoff", "preempt"}, {"preemptirqsoff", "irq"}}) {
    SCOPED_TRACE(kind);
    const std::string plant = "insmod " + module + " delay=500000 test_mode=" + mode;
    const Outcome outcome = zond({"latency", kind, "--json", "--save", "/tmp/off.dat", "--", "sh", "-ec", plant});
    ASSERT_EQ(run_program({"rmmod", "preemptirq_delay_test"}).status, 0);
    const Json worst = outcome.only("worst");
    EXPECT_GE(outcome.only("latency")["max_ns"], 499e6);
    EXPECT_EQ(worst["steps"][0]["name"], mode + std::string("_test")) << outcome;
    EXPECT_THAT(worst["trace"].get<Words>(), Contains(HasSubstr("=> preemptirq_delay_run")));
    EXPECT_EQ(zond({"latency", kind, "--json", "-i", "/tmp/off.dat"}).only("worst"), worst);
  }
  const auto other = start_zond({"latency", "irqsoff"});
  EXPECT_THAT(zond_failing(1, {"latency", "preemptoff"}).err, HasSubstr("another zond"));
  EXPECT_THAT(other->interrupt().out, HasSubstr("The worst: "));
}

TEST_F(Latency, SeesTheHogAsNoise) {
  REQUIRES(Feature::osnoise);
  SAME_ON_ALL_KERNELS();
  // The tracer is blind between two of its periods, where one of the hogs may happen to start.
  const std::string hog = workload("causes") + " hog=400; sleep 0.2; ";
  const Outcome noise = zond({"latency", "osnoise", "--json", "--cpu", "1", "--", "sh", "-ec", hog + hog + hog});
  EXPECT_GE(noise.only("latency", "CPU 1")["max_ns"], 300e6) << noise;
  EXPECT_THAT(noise.only("worst")["steps"].dump(), HasSubstr("thread hog-"));

  const Outcome timer = zond({"latency", "timerlat", "--json", "--cpu", "1", "-d", "500ms"});
  EXPECT_EQ(timer.rows("latency", "CPU 1").size(), 2U) << timer;
  EXPECT_THAT(timer.only("worst")["steps"].dump(), HasSubstr("the timer's interrupt came"));

  const Outcome wakeup = zond(Words{"trace", "--tracer", "wakeup_rt"} + planting({"hog=20"}));
  EXPECT_THAT(wakeup.out, AllOf(HasSubstr("# tracer: wakeup_rt"), HasSubstr("# latency: ")));
}

TEST_F(Latency, KeepsZondButNotTheCommandOffAMeasuredCpu) {
  REQUIRES(Feature::osnoise);
  SAME_ON_ALL_KERNELS();
  const std::string script =
      "zond=$(sed -n 's/^PPid:.//p' /proc/$PPID/status); grep -h Cpus_allowed_list /proc/{$PPID,$zond}/task/*/status | "
      "uniq; "
      "grep Cpus_allowed_list /proc/self/status";
  const Outcome outcome = zond({"latency", "timerlat", "--cpu", "1", "--", "bash", "-c", script});
  EXPECT_THAT(outcome.out, StartsWith("Cpus_allowed_list:\t0\nCpus_allowed_list:\t0-1\n"));
}

// The guest's two CPUs take turns on one thread, so a busy one takes time from the other as firmware would.
TEST_F(Latency, SeesTimeThatTheKernelCannotAccountFor) {
  REQUIRES(Feature::osnoise);
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = zond(Words{"latency", "hwlat", "--json", "--cpu", "0"} + planting({"hog=1500"}));
  EXPECT_GE(outcome.only("latency", "CPU 0")["max_ns"], 10e3) << outcome;
}

TEST_F(Latency, FindsTheDeepestStack) {
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = zond(Words{"latency", "stack", "--json"} + planting({"udp=1"}));
  const Words trace = outcome.only("worst")["trace"];
  EXPECT_GT(outcome.only("latency")["bytes"], 500);
  EXPECT_THAT(trace.at(2), AllOf(HasSubstr(outcome.only("latency")["bytes"].dump()),
                                 HasSubstr(outcome.only("latency")["name"].get<std::string>())));
  EXPECT_EQ(trim(read_file("/proc/sys/kernel/stack_tracer_enabled")), "0");
}

}  // namespace
}  // namespace zond
