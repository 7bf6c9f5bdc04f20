#include <csignal>

#include "guest/support/source_test.h"

namespace zond {
namespace {

class Containers : public SourceTest {
 protected:
  static Words contained(const std::string& script) {
    return {"unshare", "--pid", "--fork", "--kill-child=SIGTERM", "--mount-proc", "/bin/bash", "-ec", script};
  }

  // Where the host has nothing, with an absolute link on the way that would lead out of the container's root.
  static std::string install() {
    return "mount -t tmpfs none /opt; mkdir /opt/real; ln -s /opt/real /opt/bin; cp " + program("sample-O2") +
           " /opt/real/boxed; ";
  }

  static std::string pid_of_boxed() {
    std::string pid;
    wait_until("the contained program runs", [&] {
      pid = trim(shell("grep -lx boxed /proc/[0-9]*/comm | cut -d/ -f3 || true"));
      return !pid.empty() && contains(read_file("/proc/" + pid + "/maps"), "libc.so");
    });
    return pid;
  }
};

TEST_F(Containers, AProcessInsideIsTracedFromOutside) {
  SAME_ON_ALL_KERNELS();
  Process box(contained(install() + "exec /opt/bin/boxed forever"));
  const std::string pid = pid_of_boxed();
  afterwards("kill -9 " + pid + " || true");
  const auto tracer =
      start_zond({"trace", "--json", "--user-stack", "/opt/bin/boxed:leaf", "usdt:boxed:tick", "-p", pid});
  tracer->wait_for("boxed:leaf");
  tracer->wait_for("boxed:tick");
  const Outcome outcome = tracer->interrupt();
  box.signal(SIGKILL);
  const Json hit = outcome.rows("event", "/opt/bin/boxed:leaf").at(0);
  EXPECT_EQ(hit["tid"], std::stoi(pid));
  EXPECT_EQ(callers(hit), "leaf middle outer run_round main");
}

TEST_F(Containers, ZondInsideFollowsItsCommandAndAProcess) {
  ON_OLDEST_AND_NEWEST();
  const Process bystander({program("sample-O2"), "forever"});
  const std::string zond = built("zond");
  const Outcome command = run_program(contained(
      install() + zond + " trace --json --user-stack /opt/bin/boxed:leaf libc:usleep -- sh -c '/opt/bin/boxed; true'"));
  ASSERT_EQ(command.status, 0) << command;
  EXPECT_EQ(command.only("event", "libc:usleep")["comm"], "boxed");
  EXPECT_EQ(callers(command.only("event", "/opt/bin/boxed:leaf")), "leaf middle outer run_round main");

  for (const char* option : {"-p", "-t"}) {
    const Outcome process = run_program(contained(install() + "/opt/bin/boxed forever & " + zond +
                                                  " trace --json libc:usleep " + option + " $! | head -n 6"));
    ASSERT_EQ(process.rows("event").size(), 6) << process;
    for (const Json& hit : process.rows("event")) EXPECT_EQ(hit["comm"], "boxed");
  }
}

TEST_F(Containers, ACgroupIsFollowedWithThoseWhoJoinAndLeaveIt) {
  SAME_ON_ALL_KERNELS();
  shell("mount -t cgroup2 none /sys/fs/cgroup; mkdir -p /sys/fs/cgroup/box/inner /sys/fs/cgroup/box2");
  afterwards(
      "rmdir /sys/fs/cgroup/box/inner /sys/fs/cgroup/box /sys/fs/cgroup/box2; umount /sys/fs/cgroup; rm -f /tmp/go");
  const auto calls = [](int count) { return workload("calls") + " getppid=" + std::to_string(count) + "; "; };
  const auto move_to = [](const std::string& cgroup) {
    return "echo $$ >/sys/fs/cgroup/" + cgroup + "/cgroup.procs; ";
  };
  shell("mkfifo /tmp/go");
  Process member({"/bin/bash", "-c", move_to("box/inner") + "echo ready; read </tmp/go; " + calls(1)});
  member.wait_for("ready");

  const auto counter = start_zond({"count", "--json", "syscall:getppid", "--cgroup", "/box"});
  shell("echo >/tmp/go; " + calls(10) + move_to("box") + calls(100) + move_to("box2") + calls(1000));
  member.finish();
  EXPECT_EQ(counter->interrupt().only("count")["hits"], 101);
  expect_refusal({"vfs_read", "--cgroup", "/none"}, "there is no cgroup /none");
}

}  // namespace
}  // namespace zond
