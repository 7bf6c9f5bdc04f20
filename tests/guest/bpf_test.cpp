// What only the BPF engine does. The known answers that it shares with tracefs are TEST_ON_BOTH_ENGINES elsewhere.
#include "guest/support/bpf_objects.h"
#include "guest/support/source_test.h"
#include "write_file.h"

namespace zond {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Bpf : public SourceTest {
 protected:
  static Json engine_of(const Words& arguments) {
    return zond(arguments + Words{"--json", "--", workload("calls"), "getppid=1"}).only("summary")["engine"];
  }
};

TEST_F(Bpf, CountsAndTimesAFloodWithATinyBuffer) {
  REQUIRES(Feature::btf, !Feature::preempt_rt, !Feature::lazy_preemption);
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome =
      zond({"count", "--json", "-b", "8", "__x64_sys_getppid", "--", workload("calls"), "flood=2000000"});
  const Json row = outcome.only("count");
  EXPECT_EQ(row["hits"], 2'000'000);
  EXPECT_NEAR(row["total_ns"].get<double>() / 2'000'000, row["avg_ns"], 1);
  EXPECT_THAT(outcome.err, Not(HasSubstr("are timed")));
  EXPECT_EQ(outcome.only("summary"),
            Json::parse(R"({"type":"summary","events":2000000,"lost":0,"missed":0,"unparsed":0,"engine":"bpf"})"));
}

TEST_F(Bpf, TimesEverySystemCallOfThreadsThatPreemptEachOther) {
  REQUIRES(Feature::lazy_preemption, !Feature::preempt_rt);
  const Outcome outcome = zond({"latency", "syscall", "--json", "--", workload("calls"), "flood=200000"});
  EXPECT_EQ(outcome.only("latency", "getppid")["hits"], 200'000);
  EXPECT_EQ(outcome.only("summary")["engine"], "bpf");
}

// Without them, a thread that is preempted in a program hides up to half of the other threads' calls.
TEST_F(Bpf, PutsStandInsInThePlaceOfProgramsThatAreSkipped) {
  REQUIRES(Feature::lazy_preemption, !Feature::preempt_rt);
  SAME_ON_ALL_KERNELS();
  afterwards("rm /run/go");
  const Words probes = {"__x64_sys_close if ret < 0", "syscall:close if fd == 4242 && ret < 0",
                        "syscalls:sys_enter_close if fd == 4242", "raw_syscalls:sys_exit", "__x64_sys_getppid"};
  Process work({workload("calls"), "wait=/run/go", "flood=400000", "sleep=3000", "close=4242", "close=4242"});
  work.wait_for("waiting");
  wait_for_bpf_objects_to_go();
  const auto capture = start_zond(Words{"count", "--json", "-p", std::to_string(work.pid())} + probes);
  const auto programs = [] { return std::stoi(bpf_objects()); };
  const int at_first = programs();
  write_file("/run/go", "");
  wait_until("the stand-ins are loaded", [&] { return programs() > at_first; });
  const Outcome outcome = capture->finish();
  const int hits = outcome.only("count", "__x64_sys_getppid")["hits"];
  EXPECT_LE(hits, 400'002);
  EXPECT_GE(hits + outcome.only("summary")["missed"].get<int>(), 399'998);
  for (const char* name : {"__x64_sys_close", "syscall:close", "sys_enter_close"})
    EXPECT_EQ(outcome.only("count", name)["hits"], 2);
}

TEST_F(Bpf, IsChosenWhereItIsCheaperAndGivesTheSameAnswer) {
  REQUIRES(Feature::kprobe_session, !Feature::preempt_rt);
  SAME_ON_ALL_KERNELS();
  EXPECT_EQ(engine_of({"hist", "syscall:getppid", "--of", "duration"}), "bpf");
  EXPECT_EQ(engine_of({"trace", "vfs_read if duration > 10ms"}), "bpf");
  EXPECT_EQ(engine_of({"latency", "syscall"}), "bpf");
  EXPECT_EQ(engine_of({"trace", "vfs_read"}), "tracefs");
  EXPECT_EQ(engine_of({"count", "sched:sched_switch"}), "tracefs");
  EXPECT_THAT(zond({"count", "copy_from_kernel_nofault", "--dry-run"}).err,
              HasSubstr("not using bpf: its programs may themselves call"));
  EXPECT_THAT(zond_failing(1, {"graph", "vfs_read", "--engine", "bpf"}).err,
              AllOf(HasSubstr("BPF cannot do this: call graphs come from"), HasSubstr("leave out --engine bpf")));
}

TEST_F(Bpf, LeavesTrampolinesAloneWhereTheyWouldBePreempted) {
  REQUIRES(Feature::btf, Feature::preempt_rt);
  EXPECT_EQ(engine_of({"count", "__x64_sys_getppid"}), "tracefs");
  EXPECT_EQ(engine_of({"count", "syscall:getppid"}), "bpf");
}

TEST_F(Bpf, GivesWayToTracefsWhereItIsNotPermitted) {
  REQUIRES(Feature::btf);
  SAME_ON_ALL_KERNELS();
  const auto without_rights = [](const Words& arguments) {
    return run_program(Words{"setpriv", "--bounding-set", "-bpf,-sys_admin,-perfmon", built("zond")} + arguments);
  };
  const Outcome outcome = without_rights({"count", "--json", "syscall:getppid", "--", workload("calls"), "getppid=7"});
  EXPECT_EQ(outcome.only("count")["hits"], 7);
  EXPECT_EQ(outcome.only("summary")["engine"], "tracefs");
  EXPECT_THAT(without_rights({"doctor", "--json"}).only("check", "BPF")["detail"], HasSubstr("not permitted"));
}

TEST_F(Bpf, DoctorAndDryRunSayWhatItHasAndWouldAttach) {
  REQUIRES(Feature::btf, !Feature::preempt_rt);
  const Outcome checks = zond({"doctor", "--json"});
  EXPECT_EQ(checks.only("check", "BPF")["ok"], true);
  EXPECT_EQ(checks.only("check", "BPF fentry")["ok"], true);
  EXPECT_EQ(checks.only("check", "BPF kprobe.session")["ok"], kernel_has(Feature::kprobe_session));
  EXPECT_EQ(checks.only("check", "BPF uprobe.multi")["ok"], kernel_has(Feature::uprobe_multi));
  EXPECT_THAT(
      zond({"count", "vfs_read", "syscall:read", "-p", "1", "--dry-run"}).out,
      AllOf(HasSubstr("attach it to vfs_read, by fexit"), HasSubstr("attach it to the raw tracepoint sys_enter")));
  wait_for_bpf_objects_to_go();
}

TEST_F(Bpf, SendsOnlyTheSlowCallsAndRecordsThemForTraceCmd) {
  REQUIRES(Feature::btf);
  ON_OLDEST_AND_NEWEST();
  afterwards("rm /run/slow.dat");
  // 20,000 fast calls with their stacks would overrun that buffer many times over.
  zond({"record", "--engine", "bpf", "-b", "8", "-o", "/run/slow.dat", "--stack", "__x64_sys_getppid if duration > 10s",
        "hrtimer_nanosleep if duration > 100ms", "--", workload("calls"), "getppid=20000", "sleep=200"});
  const Outcome saved = zond({"report", "--json", "/run/slow.dat"});
  const Json hit = saved.only("event");
  EXPECT_GE(hit["duration_ns"], 200e6);
  EXPECT_THAT(hit["stack"][0], HasSubstr("hrtimer_nanosleep"));
  EXPECT_THAT(hit["stack"][1], HasSubstr("sys_nanosleep"));
  EXPECT_EQ(saved.only("summary")["lost"], 0);
  EXPECT_TRUE(saved.only("summary")["engine"].is_null());
  EXPECT_THAT(
      shell("trace-cmd report /run/slow.dat"),
      AllOf(testing::ContainsRegex("hrtimer_nanosleep: .* zond_age_ns=[0-9]{9}"),
            HasSubstr("hrtimer_nanosleep_return:"), HasSubstr("=> __x64_sys_nanosleep"), Not(HasSubstr("getppid"))));
}

TEST_F(Bpf, FindsACallThatStillHangsWithItsStack) {
  REQUIRES(Feature::btf);
  SAME_ON_ALL_KERNELS();
  const Words call = {"--engine", "bpf", "--json", "hrtimer_nanosleep if duration > 300ms", "-d", "2"};
  const Words command = {"--", workload("calls"), "sleep=100000"};
  const Json hit = zond(Words{"trace", "--stack"} + call + command).only("event");
  EXPECT_EQ(hit["unfinished"], "running");
  EXPECT_GT(hit["open_ns"], 300e6);
  EXPECT_THAT(hit["stack"][1], HasSubstr("sys_nanosleep"));
  EXPECT_EQ(zond(Words{"count"} + call + command).only("count")["hits"], 1);
}

TEST_F(Bpf, CountsTheHitsThatAFullTableHadNoRoomFor) {
  REQUIRES(Feature::btf);
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = zond({"hist", "--engine", "bpf", "--json", "syscall:write", "--by", "count", "--max-keys",
                                "128", "--", workload("causes"), "sizes=3000"});
  EXPECT_EQ(outcome.rows("bucket").size(), 128U);
  EXPECT_EQ(outcome.only("aggregation")["dropped"], 3000 - 128);
  EXPECT_THAT(outcome.err, HasSubstr("dropped 2872 hits"));
}

TEST_F(Bpf, CountsTheProgramsThatTheKernelSkipped) {
  REQUIRES(Feature::kprobe_session);
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond(
      {"count", "--engine", "bpf", "--json", "array_map_*", "htab_map_*", "--", workload("calls"), "map_updates=500"});
  EXPECT_THAT(outcome.rows("count", "array_map_update_elem"), testing::IsEmpty());
  EXPECT_GE(outcome.only("summary")["missed"], 500);
  EXPECT_THAT(outcome.err, HasSubstr("so the results are incomplete"));
}

TEST_F(Bpf, TakesTheSlotsOfCallsThatNeverReturned) {
  REQUIRES(Feature::btf);
  SAME_ON_ALL_KERNELS();
  // With so many texts the table has 2,048 slots, and each child leaves one of them taken.
  const std::string texts = "a=+0($stack):string b=+1($stack):string c=+2($stack):string";
  const Outcome outcome = zond({"count", "--engine", "bpf", "--json",
                                workload("calls") + ":_exit " + texts + " if a != x || b != x || c != x", "--",
                                workload("calls"), "children=2500"});
  EXPECT_EQ(outcome.only("count")["hits"], 2501);
  EXPECT_EQ(outcome.only("summary")["missed"], 0);
}

TEST_F(Bpf, TrapsOnlyInTheChosenProcess) {
  REQUIRES(Feature::btf);
  ON_OLDEST_AND_NEWEST();
  afterwards("rm /run/go");
  Process chosen({workload("calls"), "wait=/run/go", "getppid=5", "thread=6"});
  Process other({workload("calls"), "wait=/run/go"});
  for (Process* process : {&chosen, &other}) process->wait_for("waiting");
  const auto capture =
      start_zond({"count", "--json", workload("calls") + ":syscall", "-p", std::to_string(chosen.pid())});
  // A breakpoint makes a private copy of its page.
  const auto has_breakpoint = [](const Process& process) {
    return shell("grep -A20 ' r-xp .*/calls$' /proc/" + std::to_string(process.pid()) +
                 "/smaps | awk '/^Anonymous/ { print $2; exit }'") != "0\n";
  };
  EXPECT_TRUE(has_breakpoint(chosen));
  EXPECT_FALSE(has_breakpoint(other));
  write_file("/run/go", "");
  EXPECT_EQ(capture->finish().only("count")["hits"], 11);
}

TEST_F(Bpf, AttachesToManyFunctionsOfAProgramAtOnce) {
  REQUIRES(Feature::uprobe_multi);
  TAKES_LONG();
  const Words question = {"count", "--json", workload("calls") + ":_IO_*", "--", workload("calls"), "time=1"};
  const auto hits_of = [](const Outcome& outcome) {
    std::map<std::string, int> hits;
    for (const Json& row : outcome.rows("count")) hits[row["name"]] = row["hits"];
    return hits;
  };
  const Outcome outcome = zond(question);
  EXPECT_EQ(outcome.only("summary")["engine"], "bpf");
  EXPECT_GT(hits_of(outcome).size(), 5U);
  use_engine("tracefs");
  EXPECT_EQ(hits_of(outcome), hits_of(zond(question)));
}

TEST_F(Bpf, ProbingWhatProgramsRunOnHarmsNothing) {
  REQUIRES(Feature::kprobe_session, !Feature::preempt_rt);
  ON_OLDEST_AND_NEWEST();
  const Words work = {"--json", "-a", "--", workload("calls"), "getppid=100", "children=3"};
  const Outcome chosen = zond(Words{"count", "bpf_*", "*lock*", "rcu_*"} + work);
  EXPECT_EQ(chosen.only("summary")["engine"], "tracefs");
  EXPECT_GT(chosen.only("count", "_raw_spin_lock")["hits"], 0);
  const Outcome forced = zond(Words{"count", "--engine", "bpf", "*lock*", "*bpf_*", "*rcu_*"} + work);
  EXPECT_GT(forced.only("count", "_raw_spin_lock")["hits"], 0);
  EXPECT_THAT(forced.err, HasSubstr("its programs may themselves call"));
}

TEST_F(Bpf, RefusesToAttachHundredsOfFunctionsOneByOne) {
  REQUIRES(Feature::btf, !Feature::kprobe_session);
  SAME_ON_ALL_KERNELS();
  EXPECT_THAT(zond_failing(1, {"count", "--engine", "bpf", "*lock*", "--", "true"}).err,
              HasSubstr("at most 256 functions"));
}

TEST_F(Bpf, FindsTheFunctionsThatFtraceListsWithoutReadingTheList) {
  REQUIRES(Feature::kprobe_session);
  ON_OLDEST_AND_NEWEST();
  const Words question = {"count", "tcp_*", "inet_*", "-p", "1", "--dry-run"};
  const auto links_of = [](const Outcome& outcome) {
    std::string links;
    for (const std::string_view line : split(outcome.out, '\n')) links += contains(line, "kprobe.session") ? line : "";
    return links;
  };
  // The first letters of this pattern are not known, so it takes the lists.
  const Outcome from_lists = zond(question + Words{"?cp_v4_rcv"});
  EXPECT_THAT(links_of(from_lists), HasSubstr(" functions, by"));
  EXPECT_EQ(links_of(zond(question)), links_of(from_lists));
}

TEST_F(Bpf, TrampolinesOnLocksHarmNothing) {
  REQUIRES(Feature::btf);
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond({"hist", "--json", "--engine", "bpf", "_raw_spin_lock", "_raw_spin_lock_irqsave",
                                "_raw_spin_unlock_irqrestore", "--by", "probe,stack", "--of", "duration", "--",
                                workload("calls"), "children=3"});
  EXPECT_GT(outcome.rows("bucket").size(), 10U);
}

}  // namespace
}  // namespace zond
