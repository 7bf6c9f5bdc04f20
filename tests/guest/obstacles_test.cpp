#include "base/file.h"
#include "base/strings.h"
#include "guest/support/guest_test.h"

// What trips the users of other tracers: odd symbols, and kernels that are set up to refuse.
namespace zond {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Functions : public GuestTest {};

TEST_ON_BOTH_ENGINES(Functions, MatchTheirClonesButNotTheirColdParts) {
  SAME_ON_ALL_KERNELS();
  const std::string clone = "finish_task_switch.isra.0";
  if (!contains(read_file("/proc/kallsyms"), clone)) GTEST_SKIP() << "this kernel's compiler made no " << clone;
  const Outcome outcome =
      zond({"trace", "--json", "finish_task_switch previous=$arg1", "--", workload("calls"), "sleep=1"});
  EXPECT_FALSE(outcome.rows("event", clone).empty()) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("its arguments may differ"));
}

TEST_F(Functions, AreListedAsOneWouldTypeThem) {
  REQUIRES(Feature::stock_modules);
  SAME_ON_ALL_KERNELS();
  const std::string listed = zond({"list", "icmp_*", "ovl_open*:mod:overlay", "__x64_sys_getpp*"}).out;
  EXPECT_THAT(split(listed, '\n'), testing::IsSupersetOf({"icmp_rcv", "ovl_open", "__x64_sys_getppid"}));
  EXPECT_THAT(listed, Not(HasSubstr(".cold")));
  EXPECT_THAT(listed, Not(HasSubstr("icmp_init"))) << "init code";
}

// /proc/self/maps and /proc/self/mounts each have a static m_start of their own.
TEST_ON_BOTH_ENGINES(Functions, ThatShareANameAreAllProbed) {
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome =
      zond({"trace", "--json", "m_start place=%ip file=$arg1", "--", "cat", "/proc/self/maps", "/proc/self/mounts"});
  std::set<uint64_t> places;
  for (const Json& event : outcome.rows("event", "m_start")) places.insert(event["fields"]["place"].get<uint64_t>());
  EXPECT_EQ(places.size(), 2U) << outcome;

  const auto hits_with = [](const char* engine) {
    return zond({"count", "--json", "--engine", engine, "m_start", "--", "cat", "/proc/self/maps", "/proc/self/mounts"})
        .only("count")["hits"];
  };
  EXPECT_EQ(hits_with("probes"), hits_with("graph"));
}

TEST_F(Functions, ThatCannotBeTracedGetTheReason) {
  SAME_ON_ALL_KERNELS();
  // Only trying shows whether the kernel was built to allow it.
  tolerate_warning("Could not probe notrace function ring_buffer_write");
  EXPECT_THAT(zond_failing(1, {"count", "start_kernel"}).err, HasSubstr("init code"));
  EXPECT_THAT(zond_failing(1, {"trace", "exc_page_fault"}).err, HasSubstr("blacklisted"));
  EXPECT_THAT(zond_failing(1, {"trace", "ring_buffer_write $arg1"}).err, HasSubstr("notrace"));
  EXPECT_THAT(zond_failing(1, {"trace", "atomic_notifier_call_chain $arg1"}).err, HasSubstr("blacklisted"));
  EXPECT_THAT(zond({"count", "--engine", "probes", "atomic_notifier_c*", "--", "true"}).err,
              testing::ContainsRegex(
                  "skipped . functions? that the kernel refused to probe, such as atomic_notifier_call_chain"));
}

class Errors : public GuestTest {};

TEST_F(Errors, PointAtWhatTheUserTyped) {
  ON_OLDEST_AND_NEWEST();
  EXPECT_THAT(zond_failing(1, {"trace", "vfs_read a=%di b=+8(%nope):u32"}).err,
              HasSubstr("Invalid register name\n"
                        "  vfs_read a=%di b=+8(%nope):u32\n"
                        "                      ^\n"));
}

TEST_F(Errors, NameWhatIsNotThere) {
  SAME_ON_ALL_KERNELS();
  EXPECT_THAT(zond_failing(1, {"count", "icmp_recv"}).err, HasSubstr("did you mean icmp_rcv"));
  EXPECT_THAT(zond_failing(1, {"count", "vfs_read", "-p", "999999"}).err, HasSubstr("no process has the id 999999"));
}

TEST_F(Errors, SayHowToBecomeRoot) {
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = run_program(
      {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", built("zond"), "count", "icmp*", "-d", "4"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("run it as:  sudo " + built("zond") + " count 'icmp*' -d 4\n"));
}

TEST_F(Errors, NameTheSysctlThatSilencesFtrace) {
  REQUIRES(Feature::ftrace_switch);
  SAME_ON_ALL_KERNELS();
  afterwards("echo 1 > /proc/sys/kernel/ftrace_enabled");
  shell("echo 0 > /proc/sys/kernel/ftrace_enabled");
  EXPECT_THAT(zond_failing(1, {"count", "vfs_read"}).err, HasSubstr("sysctl kernel.ftrace_enabled=1"));
  EXPECT_EQ(zond({"doctor", "--json"}).only("check", "ftrace_enabled")["hint"], "sysctl kernel.ftrace_enabled=1");
}

class Restrictions : public GuestTest {};

TEST_F(Restrictions, HiddenAddressesGiveNoWrongNames) {
  SAME_ON_ALL_KERNELS();
  afterwards("echo 0 > /proc/sys/kernel/kptr_restrict");
  shell("echo 2 > /proc/sys/kernel/kptr_restrict");
  const Outcome outcome = zond({"trace", "--json", "__x64_sys_nanosleep", "--", workload("calls"), "sleep=1"});
  EXPECT_THAT(outcome.only("event", "__x64_sys_nanosleep")["fields"]["caller"], StartsWith("0xffff"));
  EXPECT_THAT(outcome.err, HasSubstr("kptr_restrict"));
  EXPECT_EQ(zond({"count", "--json", "__x64_sys_getppid", "--", workload("calls"), "getppid=3"}).only("count")["hits"],
            3);
  EXPECT_THAT(zond_failing(1, {"graph", "vfs_read"}).err, HasSubstr("kernel.kptr_restrict is 2"));
  EXPECT_EQ(shell("cat /proc/sys/kernel/kptr_restrict"), "2\n");
}

TEST_F(Restrictions, TracefsIsFoundWhereverItIsOrMountedPrivately) {
  REQUIRES(Feature::debugfs);
  SAME_ON_ALL_KERNELS();
  for (const std::string mounting : {"true", "mount -t debugfs none /sys/kernel/debug", "mount -t tracefs none /mnt"}) {
    const std::string printed = shell(
        "unshare -m bash -ec 'umount /sys/kernel/tracing; " + mounting + "; before=$(</proc/mounts);" + built("zond") +
        " count --csv __x64_sys_getppid -- " + workload("calls") + " getppid=7; [[ $before == $(</proc/mounts) ]]'");
    EXPECT_THAT(printed, HasSubstr("__x64_sys_getppid,,7,")) << mounting;
  }
}

TEST_F(Restrictions, DoctorTellsWhatThisKernelLacks) {
  const Outcome checks = zond({"doctor", "--json"});
  EXPECT_EQ(checks.only("check", "function_graph in instances")["ok"], kernel_has(Feature::graph_in_instances));
  EXPECT_EQ(checks.only("check", "BTF")["ok"], kernel_has(Feature::btf));
  EXPECT_EQ(checks.only("check", "function profiler")["hint"],
            kernel_has(Feature::profiler) ? Json() : "it needs CONFIG_FUNCTION_PROFILER");
  EXPECT_EQ(checks.only("check", "top-level buffer")["ok"], true);
}

}  // namespace
}  // namespace zond
