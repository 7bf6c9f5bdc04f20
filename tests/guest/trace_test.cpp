#include <csignal>

#include "base/strings.h"
#include "guest/support/guest_test.h"

namespace zond {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;

class Trace : public GuestTest {};

TEST_F(Trace, PrintsFunctionsWithTheirCallersWhileItRuns) {
  const auto capture = start_zond({"trace", "ping_rc?", "icmp_rcv"});
  shell("ping -qc3 -i0.02 127.0.0.1");
  capture->wait_for("ping_rcv <-icmp_rcv");
  const Outcome outcome = capture->interrupt();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(split(outcome.out, '\n').size(), 9U) << outcome;
  EXPECT_THAT(outcome.out,
              ContainsRegex(" +[a-z/0-9]+-[0-9]+ +\\[00[01]\\] [.a-zA-Z0-9]{2}s[.0-9]{2} +[0-9]+\\.[0-9]{6}: "
                            "icmp_rcv <-ip_protocol_deliver_rcu\n"));
}

TEST_ON_BOTH_ENGINES(Trace, TakesRawProbesWithStacksAndALegend) {
  ON_OLDEST_AND_NEWEST();
  const Words probes = {"trace", "p:icmp_out_p icmp_out_count", "r:icmp_out_r icmp_out_count", "--stack"};
  const Words ping = {"-a", "--", "ping", "-qc2", "-i0.02", "127.0.0.1"};
  const Outcome json = zond(probes + Words{"--json"} + ping);
  EXPECT_EQ(json.rows("event", "icmp_out_p").size(), 4U);
  EXPECT_EQ(json.rows("event", "icmp_out_r").size(), 4U);
  for (const Json& event : json.rows("event")) {
    EXPECT_THAT(event.at("stack").at(0), StartsWith("icmp_out_count+0x"));
    EXPECT_THAT(event.at("stack").at(1), StartsWith("__ip_make_skb+0x"));
  }

  const std::string text = zond(probes + Words{"--header"} + ping).out;
  EXPECT_THAT(text, HasSubstr("# So D.s2. is"));
  EXPECT_THAT(text,
              ContainsRegex(
                  "icmp_out_p: \\(icmp_out_count\\+0x[04]/0x[0-9a-f]+\\)\n[^\n]*<stack trace>\n => icmp_out_count\n"));
  EXPECT_THAT(text, ContainsRegex("icmp_out_r: \\(__ip_make_skb\\+0x[0-9a-f/x]+ <- icmp_out_count\\)\n"));
}

// Each of the three calls has its return address replaced while the next one runs.
TEST_ON_BOTH_ENGINES(Trace, GivesWholeStacksAtReturnsAndInsideCallsThatAreTimed) {
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond({"trace", "--json", "--stack", "__x64_sys_nanosleep $retval", "hrtimer_nanosleep%return",
                                "p:inner do_nanosleep", "--", workload("calls"), "sleep=1", "sleep=1"});
  const Words innermost_first = {"do_nanosleep", "hrtimer_nanosleep", "__x64_sys_nanosleep", "do_syscall_64"};
  ASSERT_EQ(outcome.rows("event").size(), 6U) << outcome;
  size_t hits = 0;
  for (const Json& event : outcome.rows("event")) {
    Words functions;
    for (const std::string frame : event.at("stack")) functions.push_back(frame.substr(0, frame.find('+')));
    std::erase_if(functions,
                  [](const std::string& name) { return name == "x64_sys_call" || name.starts_with("entry_"); });
    EXPECT_EQ(functions, Words(innermost_first.begin() + hits++ % 3, innermost_first.end())) << event;
  }
  EXPECT_EQ(outcome.only("summary")["missed"], 0);
}

TEST_ON_BOTH_ENGINES(Trace, AddsReturnsInTimeOrderAcrossCpus) {
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond({"trace", "--json", "--returns", "__x64_sys_close", "__x64_sys_sched_setaffinity",
                                "icmp_out_count", "--", workload("calls"), "hop=20", "close=4242"});
  const std::vector<Json> hops = outcome.rows("event", "__x64_sys_sched_setaffinity");
  ASSERT_EQ(hops.size(), 40U) << outcome;
  for (size_t i = 0; i < hops.size(); i += 2) {
    const Json& entry = hops[i];
    const Json& exit = hops[i + 1];
    EXPECT_THAT(entry["fields"]["caller"], testing::AnyOf("do_syscall_64", "x64_sys_call"));
    EXPECT_NE(entry["cpu"], exit["cpu"]);
    EXPECT_EQ(exit["fields"]["ret"], 0);
    EXPECT_EQ(exit["duration_ns"], exit["ts_ns"].get<int64_t>() - entry["ts_ns"].get<int64_t>());
    EXPECT_TRUE(i == 0 || hops[i - 1]["ts_ns"] < entry["ts_ns"]);
  }
  EXPECT_EQ(outcome.rows("event", "__x64_sys_close").back()["fields"]["ret"], -EBADF);
}

// A system call's first argument is `di`, 112 bytes into its pt_regs.
TEST_ON_BOTH_ENGINES(Trace, FetchesValuesAndTestsConditions) {
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome =
      zond({"trace", "--json", "__x64_sys_close fd=+112($arg1):s32 who=$comm $retval",
            "p:kernel_tests __x64_sys_close fd=+112(%di):u32 if fd & 1", "__x64_sys_nanosleep if duration > 1s",
            "--filter", "fd >= 4000 && fd != 4003", "--", workload("calls"), "close=99", "close=4002", "close=4003",
            "close=4005", "sleep=1", "sleep=1100"});
  const std::vector<Json> calls = outcome.rows("event", "__x64_sys_close");
  ASSERT_EQ(calls.size(), 2U) << outcome;
  EXPECT_EQ(calls[0]["fields"], Json({{"fd", 4002}, {"who", "calls"}, {"ret", -EBADF}}));
  EXPECT_GT(calls[0]["duration_ns"], 0);
  EXPECT_EQ(outcome.only("event", "kernel_tests")["fields"]["fd"], 4005);
  EXPECT_GE(outcome.only("event", "__x64_sys_nanosleep")["duration_ns"], 1100e6);
  EXPECT_EQ(outcome.only("summary")["events"], 4);
}

TEST_ON_BOTH_ENGINES(Trace, AFilterFetchesTheArgumentsThatItNames) {
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond({"trace", "--json", "vfs_write", "--filter", "count == 4321", "--", "dd", "if=/dev/zero",
                                "of=/dev/null", "bs=4321", "count=3"});
  const std::vector<Json> writes = outcome.rows("event");
  ASSERT_EQ(writes.size(), 3U) << outcome;
  EXPECT_EQ(writes[0]["fields"]["count"], 4321);
}

TEST_F(Trace, ProbesAnOffsetAndAReturn) {
  REQUIRES(Feature::btf);
  SAME_ON_ALL_KERNELS();
  // A function begins with the 5-byte hook, which the kernel may have put after 4 bytes of ENDBR.
  const std::string entry = zond({"trace", "p:entry __x64_sys_nanosleep", "--", workload("calls"), "sleep=1"}).out;
  const std::string offset = contains(entry, "+0x4/") ? "+0x9" : "+0x5";
  const Outcome outcome = zond({"trace", "__x64_sys_nanosleep" + offset, "__x64_sys_close%return if ret < 0", "--",
                                workload("calls"), "sleep=1", "close=4242"});
  EXPECT_THAT(outcome.out, HasSubstr("__x64_sys_nanosleep: (__x64_sys_nanosleep" + offset + "/0x"));
  EXPECT_THAT(outcome.out, HasSubstr(" <- __x64_sys_close) ret=-EBADF\n"));
  EXPECT_EQ(split(outcome.out, '\n').size(), 2U) << outcome;
}

TEST_ON_BOTH_ENGINES(Trace, AccountsForEveryEventWithATinyBuffer) {
  ON_OLDEST_AND_NEWEST();
  for (const char* probe : {"__x64_sys_getppid", "p:mine __x64_sys_getppid"}) {
    const Outcome outcome =
        zond({"trace", "--json", "-b", "8K", probe, "--", workload("calls"), "getppid=30000", "child=30000"});
    const Json summary = outcome.only("summary");
    EXPECT_GT(summary["lost"], 0);
    EXPECT_EQ(summary["events"], split(outcome.out, '\n').size() - 1);
    EXPECT_EQ(summary["events"].get<int>() + summary["lost"].get<int>(), 60000);
    EXPECT_THAT(outcome.err, HasSubstr("lost " + summary["lost"].dump() + " events"));
  }
}

TEST_F(Trace, HasRoomForManySleepersAndReportsMisses) {
  ON_OLDEST_AND_NEWEST();
  // The kernel counts the misses of all tasks, so this is a function that only the workload calls.
  const Outcome outcome = zond({"trace", "--json", "r:roomy __x64_sys_nanosleep", "r2:cramped __x64_sys_nanosleep",
                                "--", workload("calls"), "sleepers=60"});
  EXPECT_EQ(outcome.rows("event", "roomy").size(), 60U);
  const int missed = outcome.only("summary")["missed"];
  EXPECT_GT(missed, 0);
  EXPECT_EQ(outcome.rows("event", "cramped").size() + missed, 60U);
}

TEST_ON_BOTH_ENGINES(Trace, KnowsEveryTasksNameAtTheTime) {
  ON_OLDEST_AND_NEWEST();
  const std::string odd = "=a \"b\",[1]:\033";
  Words command = {"--", workload("calls"), "getppid=1"};
  for (int i = 0; i < 150; ++i) command = command + Words{"name=task" + std::to_string(i), "child=1"};
  const std::vector<Json> events =
      zond(Words{"trace", "--json", "__x64_sys_getppid"} + command + Words{"name=" + odd, "getppid=1"}).rows("event");
  ASSERT_EQ(events.size(), 152U);
  EXPECT_EQ(events.front()["comm"], "calls");
  for (int i = 0; i < 150; ++i) EXPECT_EQ(events[i + 1]["comm"], "task" + std::to_string(i));
  EXPECT_EQ(events.back()["comm"], odd);
}

class Command : public GuestTest {};

TEST_F(Command, KeepsItsSurroundingsAndGivesItsStatus) {
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = run_program(
      {"bash", "-c",
       "cd /usr; echo typed | WORD=set " + built("zond") +
           " trace __x64_sys_execve --user nobody -- sh -c 'read line; echo $line $WORD $PWD $(id -un); exit 7'"});
  EXPECT_EQ(outcome.status, 7) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("typed set /usr nobody\n"));
  // The command's own exec is over when the capture begins, so this one is that of `id`.
  EXPECT_EQ(split(outcome.out, '\n').size(), 2U) << outcome;
  EXPECT_THAT(outcome.out, ContainsRegex(" sh-[0-9]+ .*__x64_sys_execve <-"));
}

TEST_F(Command, IsEndedWhenTheTimeIsUp) {
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = zond({"count", "vfs_read", "-d", "1", "--", "sh", "-c",
                                "trap 'echo ended; exit 3' TERM; while :; do sleep 0.05; done"});
  EXPECT_THAT(outcome.out, HasSubstr("ended\n"));
  EXPECT_THAT(zond_failing(1, {"count", "vfs_read", "--", "no-such-program"}).err, HasSubstr("it is not in PATH"));
}

TEST_F(Command, StopsOnTimeWhileZondIsSuspended) {
  SAME_ON_ALL_KERNELS();
  const auto capture = start_zond({"trace", "--json", "__x64_sys_sched_setaffinity", "-d", "2"});
  capture->signal(SIGSTOP);
  const auto is_off = [] { return shell("cat /sys/kernel/tracing/instances/*/tracing_on") == "0\n0\n"; };
  wait_until("the end of the recording", is_off);
  run_program({workload("calls"), "hop=10"});
  capture->signal(SIGCONT);
  EXPECT_EQ(capture->finish().only("summary")["events"], 0);
}

}  // namespace
}  // namespace zond
