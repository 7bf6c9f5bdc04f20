// Captures that run for long must not grow. Only scripts/stress runs this.
#include <sys/prctl.h>

#include <cmath>

#include "base/units.h"
#include "guest/support/timing_test.h"

namespace zond {
namespace {

// The kernel's buffers are left out: they are mapped from the start, and become resident as they first fill.
uint64_t own_memory_kib(pid_t process) {
  const std::string status = read_file("/proc/" + std::to_string(process) + "/status");
  return parse_number(split_words(value_after(status, "RssAnon:"))[0]).value();
}

struct WatchedProcess {
  std::string name;
  pid_t pid = 0;
  uint64_t warm_kib = 0;
  uint64_t last_kib = 0;
};

std::optional<std::string> why_not_to_soak() {
  if (std::getenv("ZOND_SOAK_SECONDS") != nullptr) return {};
  return "it takes an hour, so only scripts/stress runs it";
}

class Soak : public TimingTest {
 protected:
  void watch(const std::string& name, const Process& capture) {
    watched_.push_back({name, capture.pid()});
    watched_.push_back({name + "'s agent", children_of(capture.pid()).at(0)});
  }

  // The first quarter is the warm-up. It prints as it goes, since a silent guest is taken to have stalled.
  void follow_memory(uint64_t seconds) {
    constexpr uint64_t kLongestSilence = 60;
    const uint64_t step = std::clamp<uint64_t>(seconds / 12, 1, kLongestSilence);
    for (uint64_t elapsed = step; elapsed <= seconds; elapsed += step) {
      ::sleep(step);
      std::printf("KiB at %lu s:", elapsed);
      for (WatchedProcess& process : watched_) {
        process.last_kib = own_memory_kib(process.pid);
        if (process.warm_kib == 0 && 4 * elapsed >= seconds) process.warm_kib = process.last_kib;
        std::printf(" %s %lu;", process.name.c_str(), process.last_kib);
      }
      std::puts("");
      std::fflush(stdout);
    }
  }

  // In an hour, the slack is less than 10 bytes for each task that came and went after the warm-up. A profile also
  // keeps its answer: a row for each task and stack that it has sampled.
  void expect_flat_memory(uint64_t rows_of_profile) const {
    constexpr uint64_t kSlackKib = 448;
    constexpr uint64_t kBytesForRow = 512;
    for (const WatchedProcess& process : watched_) {
      const uint64_t answer_kib = process.name == "profile" ? rows_of_profile * kBytesForRow / kKibibyte : 0;
      EXPECT_LE(process.last_kib, process.warm_kib + kSlackKib + answer_kib) << process.name;
    }
  }

  static void expect_every_call(const Outcome& outcome, const std::string& engine, uint64_t calls, uint64_t seconds) {
    SCOPED_TRACE(engine);
    const std::vector<Json> intervals = outcome.rows("count");
    uint64_t hits = 0;
    for (const Json& row : intervals) hits += row["hits"].get<uint64_t>();
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(hits, calls);
    EXPECT_GE(intervals.size(), seconds / 4);
    EXPECT_EQ(outcome.only("summary")["engine"], engine);
  }

  static void expect_known_shares(const Outcome& outcome) {
    const double larger = sum(outcome, "hits", "three_quarters main");
    const double samples = larger + sum(outcome, "hits", "one_quarter main");
    std::printf("%.0f of %.0f samples are in three_quarters\n", larger, samples);
    ASSERT_GE(samples, 10);
    // An emulator's speed depends on where a loop lies, so this allows more than five standard deviations.
    EXPECT_NEAR(larger / samples, 0.75, 0.05 + 5 * std::sqrt(0.75 * 0.25 / samples));
    EXPECT_EQ(sum(outcome, "hits", "three_quarters"), larger) << "each stack is whole";
    EXPECT_EQ(outcome.only("summary")["lost"], 0);
  }

 private:
  std::vector<WatchedProcess> watched_;
};

TEST_F(Soak, AProfileAndCountsByIntervalKeepTheirMemoryFlat) {
  REQUIRES(Feature::btf);
  SKIP_FOR(why_not_to_soak());
  const uint64_t seconds = parse_number(std::getenv("ZOND_SOAK_SECONDS")).value();
  // The kernel's unwinder says this once, of a sample that lands in function_graph's return trampoline.
  tolerate_warning("stack going in the wrong direction? at return_to_handler");
  // Ids that came round again would put a limit on a table that never forgets a task.
  afterwards("rm -f /run/soak-ends; sysctl -q kernel.pid_max=" + read_file("/proc/sys/kernel/pid_max"));
  shell("sysctl -q kernel.pid_max=4194304");
  // With huge pages, a process can gain 2 MiB at any time without having asked for more. Its children inherit this.
  ASSERT_EQ(::prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0), 0);

  std::map<std::string, std::unique_ptr<Process>> counts;
  for (const std::string engine : {"bpf", "tracefs"}) {
    counts[engine] = start_zond({"count", "--json", "--interval", "1", "--engine", engine, "__x64_sys_getppid"});
    watch(engine, *counts[engine]);
  }
  Process profile({built("zond"), "profile", "--json", "--rate", "19", "--", workload("churn"), "/run/soak-ends"});
  profile.wait_for("begun");
  watch("profile", profile);
  follow_memory(seconds);
  run_program({"touch", "/run/soak-ends"});  // A shell would call getppid.

  const Outcome profiled = profile.finish();
  ASSERT_EQ(profiled.status, 0) << profiled.err;
  const uint64_t tasks = parse_number(value_after(profiled.err, "tasks:")).value();
  const size_t rows = profiled.rows("stack").size();
  std::printf("%lu tasks came and went, and the profile has %zu rows\n", tasks, rows);
  EXPECT_GE(tasks, seconds);
  for (const auto& [engine, count] : counts) expect_every_call(count->interrupt(), engine, tasks, seconds);
  expect_known_shares(profiled);
  expect_flat_memory(rows);
}

}  // namespace
}  // namespace zond
