// The static zond of scripts/dist, alone in a root that has no library, shell, /etc, /dev or /tmp.
#include "base/strings.h"
#include "guest/support/guest_test.h"

namespace zond {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string one_file() { return built("../dist/zond-x86_64"); }

class OneFile : public GuestTest {
 protected:
  void SetUp() override {
    GuestTest::SetUp();
    afterwards("rm -r /run/bare");
    shell("mkdir /run/bare; cp " + one_file() + " /run/bare/zond; cp " + workload("calls") + " /run/bare");
  }

  void mount_proc_and_sys() {
    afterwards("umount /run/bare/proc /run/bare/sys");
    shell("cd /run/bare; mkdir proc sys; mount -t proc p proc; mount -t sysfs s sys");
  }

  static Words alone(const Words& arguments) { return Words{"chroot", "/run/bare", "/zond"} + arguments; }

  static Outcome succeed(const Words& words) {
    Outcome outcome = run_program(words);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome;
  }
};

TEST_F(OneFile, CapturesRecordsAndReadsInABareRoot) {
  ON_OLDEST_AND_NEWEST();
  mount_proc_and_sys();
  const Outcome counted = succeed(alone({"count", "--json", "__x64_sys_getppid", "--", "/calls", "getppid=700"}));
  EXPECT_EQ(counted.only("count")["hits"], 700);
  EXPECT_GT(counted.only("count")["total_ns"], 0);

  succeed(alone({"record", "syscall:getppid", "-o", "saved.dat", "--", "/calls", "getppid=9"}));
  shell("gzip /run/bare/saved.dat");  // It is unpacked into a temporary file.
  EXPECT_EQ(succeed(alone({"count", "--json", "-i", "saved.dat.gz"})).only("count")["hits"], 9);
}

TEST_F(OneFile, ServesThePageInABareRoot) {
  SAME_ON_ALL_KERNELS();
  mount_proc_and_sys();
  shell("cp tests/data/recordings/spans.dat /run/bare");
  Process server(alone({"ui", "spans.dat"}));
  server.wait_for("http://");
  const std::string said = server.out() + server.err();
  const std::string address(split_words(said.substr(said.find("http://"))).front());
  EXPECT_THAT(shell("busybox wget -qO- " + address + "main.js"), HasSubstr("api/"));
  EXPECT_THAT(shell("busybox wget -qO- " + address + "api/state"), HasSubstr(R"("name":"spans.dat")"));
  EXPECT_EQ(server.interrupt().status, 0);
}

TEST_F(OneFile, WithoutProcReadsFilesAndSaysWhatCapturingNeeds) {
  SAME_ON_ALL_KERNELS();
  shell("cp tests/data/recordings/spans.dat /run/bare");
  EXPECT_EQ(succeed(alone({"report", "spans.dat"})).out, zond({"report", "tests/data/recordings/spans.dat"}).out);
  const Outcome refused = run_program(alone({"count", "vfs_read", "-d", "1"}));
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("mount -t proc"));
}

TEST_F(OneFile, NeedsNoPlaceThatCanBeWrittenAndRun) {
  SAME_ON_ALL_KERNELS();
  mount_proc_and_sys();
  const std::string harden =
      "cd /run/bare; mkdir tmp; mount --rbind . /mnt; mount -o remount,bind,ro /mnt;"
      "mount -t tmpfs -o noexec t /mnt/tmp; ";
  // Where the kernel has that switch, memory files may not be run either.
  afterwards("sysctl -eqw vm.memfd_noexec=0");
  shell("sysctl -eqw vm.memfd_noexec=2");
  const Outcome counted = succeed(
      {"unshare", "-m", "bash", "-ec", harden + "chroot /mnt /zond count --json syscall:getppid -- /calls getppid=70"});
  EXPECT_EQ(counted.only("count")["hits"], 70);
}

TEST_F(OneFile, AsksDebuginfodThroughItsProgramOrSaysThatThatIsMissing) {
  SAME_ON_ALL_KERNELS();
  const std::string program = built("programs/timing/busy");
  shell("id=$(readelf -n " + program + " | sed -n 's/.*Build ID: //p'); mkdir -p /run/bare/buildid/$id; cp " + program +
        " /run/bare/buildid/$id/debuginfo");
  const auto with_path = [&](const std::string& path) {
    return succeed({"env", "PATH=" + path, "DEBUGINFOD_URLS=file:///run/bare", "DEBUGINFOD_CACHE_PATH=/run/bare/cache",
                    one_file(), "profile", "--json", "--", program + "-bare", "shares", "700"});
  };
  const Outcome unnamed = with_path("/nowhere");
  EXPECT_THAT(unnamed.err, HasSubstr("needs debuginfod-find"));
  EXPECT_THAT(unnamed.out, Not(HasSubstr(R"("half")")));
  EXPECT_THAT(with_path("/usr/bin").out, HasSubstr(R"("half")"));
}

}  // namespace
}  // namespace zond
