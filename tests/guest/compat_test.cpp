// 32-bit programs on a 64-bit kernel.
#include "guest/support/guest_test.h"

namespace zond {
namespace {

class Compat : public GuestTest {
 protected:
  void SetUp() override {
    REQUIRES(Feature::compat_programs);
    GuestTest::SetUp();
  }

  static void expect_its_calls(const Outcome& outcome) {
    EXPECT_EQ(outcome.only("latency", "getpid")["hits"], 100) << outcome;
    EXPECT_EQ(outcome.only("latency", "waitpid")["hits"], 1);
    EXPECT_TRUE(outcome.rows("latency", "writev").empty()) << outcome;
  }
};

TEST_F(Compat, CallsHaveTheirNamesAcrossForksAndExecs) {
  ON_OLDEST_AND_NEWEST();
  const Outcome live = zond({"latency", "syscall", "--json", "--save", "/tmp/compat.dat", "--",
                             workload("compat_calls"), workload("calls"), "getppid=30"});
  expect_its_calls(live);
  EXPECT_EQ(live.only("latency", "getppid")["hits"], 7 + 30) << live;
  EXPECT_EQ(live.only("latency", "execve")["hits"], 1);
  EXPECT_EQ(zond({"latency", "syscall", "--json", "-i", "/tmp/compat.dat"}).rows("latency"), live.rows("latency"));
}

TEST_ON_BOTH_ENGINES(Compat, AProgramThatRunsAlreadyIsKnownToo) {
  SAME_ON_ALL_KERNELS();
  shell("mkfifo /tmp/compat_go");
  afterwards("rm /tmp/compat_go");
  Process program({"sh", "-c", "exec " + workload("compat_calls") + " <>/tmp/compat_go"});
  const std::string pid = std::to_string(program.pid());
  wait_until("it runs", [&] { return shell("cat /proc/" + pid + "/comm") == "compat_calls\n"; });
  const auto process = start_zond({"latency", "syscall", "--json", "-p", pid});
  shell("echo >/tmp/compat_go");
  expect_its_calls(process->finish());
}

}  // namespace
}  // namespace zond
