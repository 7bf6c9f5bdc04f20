// Rough treatment beside a bystander. scripts/stress runs it at length, and the other tests' boots in short.
#include <csignal>
#include <random>

#include "base/units.h"
#include "guest/support/bpf_objects.h"
#include "guest/support/source_test.h"

namespace zond {
namespace {

using testing::HasSubstr;

uint64_t setting(const char* name, uint64_t usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? parse_number(text).value() : usual;
}

const std::vector<Words>& mixed_captures() {
  static const std::vector<Words> kCaptures = {
      {"count", "__x64_sys_getppid", "icmp*"},
      {"count", "--engine", "probes", "__x64_sys_getppid"},
      {"trace", "__x64_sys_getppid", "--stack"},
      {"trace", "syscall:getppid"},
      {"graph", "__x64_sys_getppid", "--no-irqs"},
      {"hist", "__x64_sys_getppid", "--of", "duration"},
      {"record", "syscalls:sys_enter_getppid", "-o", "/run/stress/all.dat"},
      {"latency", "syscall", "--comm", "calls"},
      {"trace", workload("causes") + ":take_memory", "--returns"},
      {"hist", "watch:vm_swappiness", "--by", "caller"},
      {"record", "sched:sched_wakeup", "--ring", "64K", "--until", "__x64_sys_getppid", "-o", "/run/stress/ring.dat"},
      {"trace", "vfs_read if duration > 1ms", "--stack"},
      {"count", workload("causes") + ":take_memory", "syscall:getppid", "--", "sleep", "100"},
      {"count", "--engine", "tracefs", "icmp*"},
      {"trace", "vfs_write", "--printk", "--", "sleep", "100"},
  };
  return kCaptures;
}

// scripts/stress names one. Otherwise zond chooses.
const char* forced_engine() { return std::getenv("ZOND_STRESS_ENGINE"); }

// zond and the words, with the forced engine unless they name one or ask what only tracefs can do.
Words capture_line(Words words) {
  const auto settles_engine = [](const std::string& word) {
    return includes(split_words("--engine graph --ring --printk"), word) || word.starts_with("watch:");
  };
  if (forced_engine() != nullptr && std::ranges::none_of(words, settles_engine))
    words.insert(std::ranges::find(words, "--"), {"--engine", forced_engine()});
  return Words{built("zond")} + words;
}

std::string capture_script(const std::string& words) {
  const std::vector<std::string_view> each = split_words(words);
  return join(capture_line({each.begin(), each.end()}), " ");
}

// After each case tracefs is as before, and the bystander has its data and still records.
class Stress : public SourceTest {
 protected:
  void SetUp() override {
    GuestTest::SetUp();
    SKIP_FOR(placement().once_for_each_mix_of(features_that_matter()));
    if (forced_engine() != nullptr) use_engine(forced_engine());
    afterwards("rm -rf /run/stress; rmdir instances/theirs; echo -:theirs/probe >> dynamic_events");
    shell(
        "mkdir /run/stress; cd /sys/kernel/tracing; mkdir instances/theirs;"
        "echo 'p:theirs/probe __x64_sys_sched_get_priority_min' >> dynamic_events;"
        "echo 1 > instances/theirs/events/theirs/probe/enable; chrt -m");
    their_hits_ = their_hits();
    ASSERT_FALSE(their_hits_.empty());
    with_bystander_ = tracefs_state();
  }

  void TearDown() override {
    if (!their_hits_.empty()) {
      EXPECT_EQ(left_behind(), "");
      EXPECT_EQ(their_hits(), their_hits_);
      shell("chrt -m");
      EXPECT_EQ(their_hits().size(), 2 * their_hits_.size());
    }
    GuestTest::TearDown();
  }

  virtual std::vector<Feature> features_that_matter() const { return {}; }

  // For what docs/engines.md says that BPF cannot do well. zond must then keep away from it unasked.
  static void never_force_bpf() {
    if (uses_bpf()) use_engine("");
  }

  std::string left_behind() const { return differences(with_bystander_, tracefs_state()); }

  static void expect_ten_calls_counted(const std::string& preparation = "true", const std::string& options = "") {
    for (const std::string probe : {"__x64_sys_getppid", "syscall:getppid"}) {
      const std::string count =
          capture_script("count --csv " + probe + " " + options + " -- " + workload("calls") + " getppid=10");
      EXPECT_THAT(shell("unshare -m sh -ec " + shell_quote(preparation + "; " + count)), HasSubstr("getppid,,10,"));
    }
  }

 private:
  // Without the names of tasks, which come from a cache that all tracers share.
  static Words their_hits() {
    const std::string trace = tracefs_read("instances/theirs/trace");
    Words hits;
    for (const std::string_view line : split(trace, '\n')) {
      if (contains(line, "probe: (")) hits.emplace_back(line.substr(line.find('[')));
    }
    return hits;
  }

  Words their_hits_;
  TracefsState with_bystander_;
};

class StressOfKills : public Stress {
 protected:
  std::vector<Feature> features_that_matter() const override { return {Feature::graph_in_instances}; }
};

TEST_F(StressOfKills, CapturesKilledAtRandomMomentsLeaveNothing) {
  tolerate_warning("Failed to allocate trace buffer");  // The kernel stops allocating for an agent that was killed.
  const uint64_t seed = setting("ZOND_STRESS_SEED", 1);
  std::mt19937_64 random(seed);
  const uint64_t start_ns = monotonic_ns();
  zond({"count", "icmp*", "--", "true"});
  const uint64_t life_us = (monotonic_ns() - start_ns) / kMicrosecond;

  const uint64_t kills = setting("ZOND_STRESS_KILLS", 8);
  for (uint64_t round = 0; round < kills; ++round) {
    const Words& words = mixed_captures()[random() % mixed_captures().size()];
    const uint64_t way = random() % 5;
    const uint64_t permille = random() % 1300;
    SCOPED_TRACE("seed " + std::to_string(seed) + ", round " + std::to_string(round) + ", way " + std::to_string(way) +
                 ": zond " + join(words, " "));
    Process capture(capture_line(words));
    ::usleep(life_us * permille / 1000);
    capture.signal(SIGSTOP);
    const std::vector<pid_t> agents = children_of(capture.pid());
    const bool kills_agent = !agents.empty() && (way == 0 || way == 1);
    if (kills_agent) ::kill(agents.front(), SIGKILL);
    capture.signal(way == 1 || way == 2 ? SIGKILL : way == 3 ? SIGINT : SIGTERM);
    capture.signal(SIGCONT);
    const int status = capture.finish().status;
    EXPECT_THAT(status, testing::AnyOf(0, 1, 128 + SIGKILL, 128 + SIGINT, 128 + SIGTERM));
    for (const pid_t agent : agents) wait_until("the agent's end", [&] { return ::kill(agent, 0) != 0; });
    wait_for_bpf_objects_to_go();  // They need no sweep.
    if (kills_agent && way == 1) zond({"clean"});
    ASSERT_EQ(left_behind(), "");
    if (round % 20 != 19) continue;
    std::printf("%lu captures killed\n", round + 1);
    std::fflush(stdout);
  }
}

TEST_F(Stress, EightCapturesAtOnceAllSeeEveryCall) {
  TAKES_LONG();
  // Before 6.11 there is one graph tracer, so whichever comes second must be able to do without it.
  std::vector<std::unique_ptr<Process>> captures(8);
  const auto start = [&](size_t i) {
    captures[i] = std::make_unique<Process>(capture_line(mixed_captures()[i]) + Words{"--json", "-b", "2M"});
  };
  start(4);
  captures[4]->wait_for("capturing");
  for (const size_t i : {0, 1, 2, 3, 5, 6, 7}) start(i);
  for (const auto& capture : captures) capture->wait_for("capturing");
  run_program({workload("calls"), "getppid=50"});
  for (const auto& capture : captures) capture->signal(SIGINT);

  for (const size_t i : {0, 1}) EXPECT_EQ(captures[i]->finish().only("count", "__x64_sys_getppid")["hits"], 50);
  for (const size_t i : {2, 3}) EXPECT_EQ(captures[i]->finish().rows("event").size(), 50U);
  EXPECT_EQ(captures[4]->finish().rows("call", "__x64_sys_getppid").size(), 50U);
  EXPECT_EQ(captures[5]->finish().only("distribution")["hits"], 50);
  EXPECT_EQ(captures[6]->finish().only("summary")["events"], 50);
  EXPECT_EQ(captures[7]->finish().only("latency", "getppid")["hits"], 50);
}

TEST_F(Stress, CpusComeAndGo) {
  const std::string online = " > /sys/devices/system/cpu/cpu1/online;";
  const std::string work = workload("calls") + " cpu=1 getppid=20;";
  afterwards("echo 1" + online);
  const auto from_before = start_zond({"count", "--json", "__x64_sys_getppid", "--comm", "calls"});
  shell(work + "echo 0" + online);
  never_force_bpf();
  const auto from_offline = start_zond({"trace", "--json", "syscall:getppid", "--comm", "calls"});
  shell("echo 1" + online + work + "echo 0" + online);
  EXPECT_EQ(from_before->interrupt().only("count")["hits"], 40);
  EXPECT_EQ(from_offline->interrupt().rows("event").size(), 20U);
  shell("echo 1" + online);
}

class StressOfModules : public Stress {
 protected:
  void SetUp() override {
    REQUIRES(Feature::test_modules);
    Stress::SetUp();
  }
};

TEST_F(StressOfModules, ATracedOneIsUnloaded) {
  never_force_bpf();
  shell("insmod " + test_module("my-driver"));
  const auto functions = start_zond({"count", "--json", "mydriver_*"});
  const auto probes = start_zond({"trace", "--json", "mydriver_write $retval"});
  shell("echo hi > /dev/mydriver; rmmod my_driver");
  EXPECT_EQ(functions->interrupt().only("count", "mydriver_write")["hits"], 1);
  EXPECT_EQ(probes->interrupt().only("event")["fields"]["ret"], 3);
  tracefs_write("trace", "");  // of the module's trace_printk
}

TEST_F(Stress, ATracedBinaryIsReplacedOrWrittenOver) {
  shell("cp " + workload("causes") + " /run/stress/app");
  const Words count = {"count", "--json", "/run/stress/app:take_memory"};
  const auto replaced = start_zond(count);
  shell("cd /run/stress; ./app malloc=3,8; cp app new; mv new app; ./app malloc=50,8");
  const Outcome before_replacing = replaced->interrupt();
  EXPECT_EQ(before_replacing.only("count")["hits"], 3);
  EXPECT_THAT(before_replacing.err, HasSubstr("/run/stress/app was replaced"));

  const auto written_over = start_zond(count);
  EXPECT_EQ(shell("cd /run/stress; ./app malloc=4,8; cp " + workload("calls") +
                  " app; grep -c zond /sys/kernel/tracing/uprobe_events || true; ./app getppid=1"),
            "0\n");
  const Outcome before_writing = written_over->finish();
  EXPECT_EQ(before_writing.only("count")["hits"], 4);
  EXPECT_THAT(before_writing.err, HasSubstr("someone is writing to /run/stress/app"));
}

TEST_F(Stress, AForkStormIsFollowedToItsLastChild) {
  const uint64_t children = setting("ZOND_STRESS_KILLS", 8) * 25;
  const std::string storm = workload("calls") + " children=" + std::to_string(children);
  const Outcome outcome =
      zond({"trace", "--json", "syscall:getppid", "--", "sh", "-c", storm + " & " + storm + "; wait"});
  std::set<int> tasks;
  for (const Json& event : outcome.rows("event")) {
    if (event["comm"] == "calls") tasks.insert(event["tid"].get<int>());
  }
  // Newer kernels skip a BPF program while a task that was preempted in it is on the same CPU, and zond must say so.
  const auto missed = outcome.only("summary")["missed"].get<uint64_t>();
  EXPECT_LE(missed, outcome.only("summary")["engine"] == "bpf" ? 2 + children / 50 : 0);
  EXPECT_LE(tasks.size(), 2 * children);
  EXPECT_GE(tasks.size() + missed, 2 * children);
  EXPECT_EQ(outcome.only("summary")["lost"], 0);
}

TEST_F(Stress, TheDiskFillsUp) {
  afterwards("umount /run/stress");
  shell("mount -t tmpfs -o size=3m small /run/stress");
  const auto recorder = start_zond({"record", "syscalls:sys_enter_getppid", "-o", "/run/stress/full.dat"});
  run_program({workload("calls"), "getppid=10", "sleep=1500"});
  shell("cat /dev/zero > /run/stress/ballast || true");
  const Process flood({workload("calls"), "getppid=2000000000"});
  const Outcome outcome = recorder->finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("No space left on device"));
  EXPECT_GE(zond({"count", "--json", "-i", "/run/stress/full.dat"}).only("count")["hits"], 10);

  // Without room for its journal, it must change nothing.
  EXPECT_THAT(run_program({"unshare", "-m", "sh", "-c",
                           "mkdir -m 700 /run/stress/state; mount --bind /run/stress/state /run/zond; " +
                               capture_script("count syscall:getppid -- true")})
                  .err,
              HasSubstr("No space left on device"));
}

TEST_F(Stress, AStalledReaderCostsCountedEventsAndNoMemory) {
  Process pipeline({"bash", "-c",
                    capture_script("trace --json -b 64K syscalls:sys_enter_getppid --comm calls") +
                        " | { until [ -e /run/stress/go ]; do sleep 0.2; done; tail -n 1; }"});
  pipeline.wait_for("capturing");
  const pid_t capture = children_of(pipeline.pid()).at(0);
  const auto resident_kib = [&] {
    return parse_number(
               split_words(value_after(read_file("/proc/" + std::to_string(capture) + "/status"), "VmRSS:"))[0])
        .value();
  };
  const uint64_t before = resident_kib();
  run_program({workload("calls"), "getppid=600000"});  // 14 MB in the kernel's form
  EXPECT_LT(resident_kib(), before + 8 * kKibibyte);
  ::kill(capture, SIGINT);
  shell("touch /run/stress/go");
  const Json summary = pipeline.finish().only("summary");
  EXPECT_GT(summary["lost"], 0);
  EXPECT_EQ(summary["events"].get<int>() + summary["lost"].get<int>(), 600000);
}

TEST_F(Stress, AddressesAreHiddenAndTracefsIsElsewhere) {
  afterwards("echo 0 > /proc/sys/kernel/kptr_restrict");
  shell("echo 2 > /proc/sys/kernel/kptr_restrict");
  if (kernel_has(Feature::btf)) {
    EXPECT_THAT(zond_failing(1, {"count", "--engine", "bpf", "__x64_sys_getppid", "--", "true"}).err,
                HasSubstr("kptr_restrict"));
  }
  expect_ten_calls_counted("umount /sys/kernel/tracing", uses_bpf() ? "--engine auto" : "");
  shell("echo 0 > /proc/sys/kernel/kptr_restrict");
  tolerate_warning("Automounting of tracing to debugfs is deprecated");  // That is the `ls`.
  expect_ten_calls_counted(
      "umount /sys/kernel/tracing; mount -t debugfs none /sys/kernel/debug; ls /sys/kernel/debug/tracing/ >/dev/null");
}

std::optional<std::string> why_not_to_lock_down() {
  if (std::getenv("GUEST_MAY_LOCK_DOWN") != nullptr) return {};
  return "lockdown cannot be lifted, so it has a boot of its own: scripts/test lockdown";
}

class Lockdown : public Stress {
 protected:
  void SetUp() override {
    SKIP_FOR(why_not_to_lock_down());
    Stress::SetUp();
  }
};

TEST_F(Lockdown, OfIntegrityStillAllowsTracing) {
  shell("cd /sys/kernel; mount -t securityfs none security; echo integrity > security/lockdown");
  expect_ten_calls_counted();
}

// The fixture could no longer read tracefs.
TEST(LockdownOfConfidentiality, IsNamedAsTheCause) {
  SKIP_FOR(why_not_to_lock_down());
  shell("echo confidentiality > /sys/kernel/security/lockdown");
  const Outcome outcome = run_program({built("zond"), "count", "vfs_read"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("lockdown"), HasSubstr("CONFIG_SECURITY_LOCKDOWN_LSM")));
  EXPECT_EQ(shell("ls -A /sys/kernel/tracing/instances /run/zond | grep zond_ || true"), "");
}

}  // namespace
}  // namespace zond
