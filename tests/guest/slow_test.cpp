#include "guest/support/timing_test.h"

namespace zond {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Slow : public TimingTest {
 protected:
  // The first cause. A stall lasts 150 ms. The emulator may hold up a few other calls as long.
  static Json why_stalled(const Words& stall, const Words& probe = {timing("stalls") + ":handle"}) {
    const Outcome outcome = zond(Words{"slow", "--json", "--over", "100ms", "--rate", "199", "--save", kSaved} + probe +
                                 Words{"--", timing("stalls")} + stall);
    const Json slow = outcome.only("slow");
    EXPECT_GE(slow["hits"], 100);
    EXPECT_NEAR(slow["slow_hits"].get<double>(), 6, 1) << outcome;
    EXPECT_EQ(slow["threshold_ns"], 100'000'000);
    for (const std::string kind : {"slow", "typical"}) {
      double causes_ns = 0;
      for (const Json& cause : outcome.rows("cause")) causes_ns += cause[kind + "_ns"].get<double>();
      EXPECT_NEAR(causes_ns, slow[kind + "_avg_ns"].get<double>(), 1000) << kind;
    }
    return outcome.rows("cause").at(0);
  }

  static std::string as_text() { return zond({"slow", "-i", kSaved, "--over", "100ms"}).out; }

  static constexpr const char* kSaved = "/tmp/slow.dat";
};

TEST_F(Slow, AHeldMutexComesFirstWithWhatItsHolderDid) {
  REQUIRES(Feature::uprobes);
  ON_OLDEST_AND_NEWEST();
  const Json cause = why_stalled({"mutex"});
  EXPECT_EQ(cause["state"], "sleep");
  EXPECT_EQ(cause["reason"], "lock");
  EXPECT_THAT(frames(cause), HasSubstr("pthread_mutex_lock handle main"));
  EXPECT_GT(cause["slow_ns"], 90e6);
  EXPECT_EQ(cause["waker"]["comm"], "flusher");
  EXPECT_THAT(cause["waker"]["causes"].dump(), HasSubstr(R"("write_back","flush_all")"));
  EXPECT_THAT(
      as_text(),
      ContainsRegex("^handle: [5-7] of 100 calls took over 100 ms: [0-9]+ ms each, against [0-9.]+ [um]s\n"
                    " +[0-9.]+ ms  asleep on a lock, in pthread_mutex_lock <- handle      \\(typical: [^)]*\\)\n"
                    " +woken by flusher-[0-9]+, which was "));
}

TEST_F(Slow, ARealTimeHogComesFirst) {
  REQUIRES(Feature::uprobes);
  ON_OLDEST_AND_NEWEST();
  const Json cause = why_stalled({"hog"});
  EXPECT_EQ(cause["state"], "runqueue");
  EXPECT_GT(cause["slow_ns"], 90e6);
  EXPECT_EQ(cause["ran_instead"][0]["comm"], "hog");
  EXPECT_THAT(as_text(),
              ContainsRegex("waiting for a CPU.*\n +the CPU went to hog-[0-9]+.*, which was running in .*hog_the_cpu"));
}

TEST_F(Slow, ASlowPipeWriterComesFirstForASystemCallAndAKernelFunction) {
  SAME_ON_ALL_KERNELS();
  for (const char* probe : {"syscall:read", "vfs_read"}) {
    SCOPED_TRACE(probe);
    const Json cause = why_stalled({"pipe"}, {probe});
    EXPECT_EQ(cause["reason"], "pipe");
    EXPECT_THAT(frames(cause), HasSubstr("read handle main"));
    EXPECT_EQ(cause["waker"]["comm"], "writer");
    const Json meanwhile = cause["waker"]["causes"][0];
    EXPECT_EQ(meanwhile["reason"], "timer");
    EXPECT_THAT(frames(meanwhile), HasSubstr("usleep dawdle"));
    EXPECT_THAT(as_text(), ContainsRegex("asleep on a pipe, in (read <- handle|.*pipe_read <- .*vfs_read)"));
  }
}

TEST_F(Slow, AThrottledDiskComesFirst) {
  REQUIRES(Feature::uprobes, Feature::stock_modules);
  ON_OLDEST_AND_NEWEST();
  shell("modprobe -d $GUEST_KERNEL_DIR/package null_blk irqmode=2 completion_nsec=25000000");
  afterwards("rmmod null_blk");
  const Json cause = why_stalled({"disk", "/dev/nullb0"});
  EXPECT_EQ(cause["state"], "sleep");
  EXPECT_EQ(cause["reason"], "disk");
  EXPECT_THAT(frames(cause), ContainsRegex("pread[0-9]* handle main"));
  EXPECT_GT(cause["slow_ns"], 90e6);
}

// It has a real-time priority, or else zond's own start could take half its time on an emulated CPU.
TEST_F(Slow, ExtraComputationComesFirst) {
  REQUIRES(Feature::uprobes);
  ON_OLDEST_AND_NEWEST();
  const Json cause = why_stalled({"compute"});
  EXPECT_EQ(cause["state"], "cpu");
  EXPECT_THAT(frames(cause), HasSubstr("rebuild_index handle main"));
  EXPECT_EQ(cause["typical_ns"], 0);
  EXPECT_THAT(as_text(), HasSubstr("interrupted by local_timer"));

  const Json slowest = zond({"slow", "--json", "-i", kSaved}).only("slow");
  EXPECT_EQ(slowest["slow_hits"], 1);
  EXPECT_GE(slowest["slow_avg_ns"], slowest["threshold_ns"]);
  EXPECT_GE(slowest["threshold_ns"], 150e6) << "the second slowest";
  EXPECT_THAT(zond({"slow", "-i", kSaved, "--over", "1m"}).out, HasSubstr("handle: none of 100 calls took over 60 s"));
}

TEST_F(Slow, ACallThatNeverReturnsIsExplained) {
  SAME_ON_ALL_KERNELS();
  const auto slow = start_zond({"slow", "--json", "syscall:pause", "--comm", "sleepers"});
  Process sleeper({timing("sleepers"), "for-good"});
  sleeper.wait_for("ready");
  shell("sleep 1");
  const Outcome outcome = slow->interrupt();
  EXPECT_GT(outcome.only("slow")["slow_avg_ns"], 0.5e9);
  EXPECT_THAT(frames(outcome.rows("cause").at(0)), HasSubstr("pause sleep_for_good main"));
  EXPECT_THAT(outcome.err, HasSubstr("1 call that did not return"));
}

class LockLatency : public TimingTest {};

TEST_F(LockLatency, HasFutexWaitsByUserStack) {
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome =
      zond({"latency", "lock", "--json", "--save", "/tmp/locks.dat", "--", timing("stalls"), "mutex"});
  const auto rows = outcome.rows("latency");
  const auto row =
      std::ranges::find(rows, "pthread_mutex_lock <- handle <- main", [](const Json& one) { return one["caller"]; });
  ASSERT_NE(row, rows.end()) << outcome;
  EXPECT_EQ((*row)["lock_type"], "futex");
  EXPECT_EQ((*row)["hits"], 5);
  EXPECT_GT((*row)["total_ns"], 400e6);
  EXPECT_THAT((*row)["user_stack"].get<Words>(), testing::Contains("handle"));
  EXPECT_EQ(zond({"latency", "lock", "--json", "-i", "/tmp/locks.dat"}).rows("latency"), rows);
  EXPECT_EQ(contains(outcome.err, "only futex waits are measured"), this_kernel().name == "5.10");
}

TEST_F(LockLatency, HasTheKernelsLocksByCaller) {
  if (this_kernel().name == "5.10") GTEST_SKIP() << "lock:contention_begin came with Linux 5.19";
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = zond({"latency", "lock", "--json", "--", timing("contends")});
  std::map<std::string, std::string> lock_by_caller;
  for (const Json& row : outcome.rows("latency")) {
    if (row["lock_type"] == (kernel_has(Feature::preempt_rt) ? "rwbase_rt (write)" : "rwsem (write)"))
      lock_by_caller[row["caller"]] = row["name"];
  }
  EXPECT_THAT(lock_by_caller["vm_mmap_pgoff"], testing::StartsWith("0xffff")) << outcome;
  EXPECT_EQ(lock_by_caller["__vm_munmap"], lock_by_caller["vm_mmap_pgoff"]) << "both are the process's mmap_lock";
}

}  // namespace
}  // namespace zond
