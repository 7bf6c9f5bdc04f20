#include <fmt/core.h>

#include <filesystem>

#include "base/strings.h"
#include "guest/support/timing_test.h"

namespace zond {
namespace {

using testing::HasSubstr;

// A verb, and which keys of which of its rows must be the same for a text as for the trace.dat.
struct Asked {
  Words arguments;
  std::string type;
  std::string keys;  // Times may differ by what a text rounds away.
};

class Texts : public TimingTest {
 protected:
  static constexpr double kRoundingNs = 1001;

  static std::vector<Json> answer(const Asked& asked, const std::string& file) {
    const bool takes_file = asked.arguments.front() == "report";
    std::vector<Json> rows;
    for (const Json& row :
         zond(asked.arguments + (takes_file ? Words{file} : Words{"-i", file}) + Words{"--json"}).rows(asked.type)) {
      Json& kept = rows.emplace_back(Json::array());
      for (const std::string_view key : split_words(asked.keys)) kept.push_back(row.value(std::string(key), Json()));
    }
    std::stable_sort(rows.begin(), rows.end());
    return rows;
  }

  static void expect_alike(const Asked& asked, const std::vector<Json>& rows, const std::vector<Json>& expected) {
    SCOPED_TRACE(join(asked.arguments, " "));
    ASSERT_EQ(rows.size(), expected.size());
    const std::vector<std::string_view> keys = split_words(asked.keys);
    for (size_t i = 0; i < rows.size(); ++i) {
      for (size_t key = 0; key < keys.size(); ++key) {
        const bool is_time = keys[key].ends_with("_ns") && rows[i][key].is_number() && expected[i][key].is_number();
        ASSERT_TRUE(is_time ? std::abs(rows[i][key].get<double>() - expected[i][key].get<double>()) <= kRoundingNs
                            : rows[i][key] == expected[i][key])
            << rows[i] << " in place of " << expected[i];
      }
    }
  }

  // Every verb must give each of the texts the answer that it gives the trace.dat, which is never an empty one.
  static void expect_same_answers(const std::vector<Asked>& verbs, const Words& texts) {
    for (const Asked& asked : verbs) {
      const std::vector<Json> expected = answer(asked, "/tmp/texts/dat");
      ASSERT_FALSE(expected.empty()) << join(asked.arguments, " ");
      for (const std::string& text : texts) {
        SCOPED_TRACE(text);
        if (std::filesystem::exists("/tmp/texts/" + text))
          expect_alike(asked, answer(asked, "/tmp/texts/" + text), expected);
      }
    }
  }

  // Runs the work under the set-up, and leaves that one buffer as `plain`, as a text named after each option that
  // changes it, and as `dat`.
  void trace(const std::string& set_up, const std::string& work, const Words& options) {
    afterwards(R"(cd /sys/kernel/tracing; echo nop >current_tracer; echo 0 >events/enable; echo 0 >tracing_thresh
                  echo >set_ftrace_filter; echo 3 >tracing_cpumask; echo >trace; echo 1 >tracing_on; rm -r /tmp/texts)");
    shell(fmt::format(R"(mkdir /tmp/texts; cd /sys/kernel/tracing; echo 0 >tracing_on
      {}
      echo 1 >tracing_on; {}; echo 0 >tracing_on
      cat trace >/tmp/texts/plain
      for option in {}; do
        [ -e options/$option ] || continue
        was=$(<options/$option); echo $((1 - was)) >options/$option; cat trace >/tmp/texts/$option; echo $was >options/$option
        if cmp -s /tmp/texts/plain /tmp/texts/$option; then rm /tmp/texts/$option; fi
      done
      cd /tmp/texts; trace-cmd extract -o dat >/dev/null 2>&1; trace-cmd report -t dat >report; trace-cmd report -t -R dat >raw-report)",
                      set_up, work, join(options, " ")));
  }

  static constexpr const char* kFunctions =
      "printf '%s\\n' __x64_sys_nanosleep ksys_write vfs_write rw_verify_area >set_ftrace_filter; ";
};

TEST_F(Texts, EventsUnderEachPrintOptionAnswerAsTheTraceDat) {
  REQUIRES(Feature::kernel_functions, Feature::stock_modules);
  TAKES_LONG();
  shell("modprobe -d $GUEST_KERNEL_DIR/package null_blk");
  afterwards("rmmod null_blk");
  const Words whole = {"irq-info", "print-parent", "sym-offset", "sym-addr", "verbose", "annotate", "sym-userobj"};
  trace(
      kFunctions +
          std::string("echo function >current_tracer; for e in sched/sched_{switch,waking,wakeup} irq block workqueue "
                      "raw_syscalls syscalls; do echo 1 >events/$e/enable; done"),
      workload("calls") +
          " getppid=7 sleep=2 close=99; echo a mark >trace_marker; "
          "/run/busybox dd if=/dev/zero of=/dev/nullb0 bs=4k count=2 conv=fsync 2>/dev/null; echo 1 "
          ">/proc/sys/vm/stat_refresh",
      whole + Words{"latency-format", "context-info", "fields", "printk-msg-only", "raw", "hex", "bin"});
  EXPECT_EQ(zond({"count", "--json", "-i", "/tmp/texts/plain"}).only("count", "sys_enter_getppid")["hits"], 7);

  const Words with_times = whole + Words{"plain", "report", "raw-report"};
  expect_same_answers({{{"report"}, "event", "name tid cpu ts_ns"}}, with_times);
  expect_same_answers(
      {{{"count"}, "count", "name hits"}, {{"hist", "tracing_mark_write", "--by", "text"}, "bucket", "key hits"}},
      with_times + Words{"latency-format", "context-info"});
  const Words with_names = {"plain", "verbose", "latency-format", "printk-msg-only", "report", "raw-report"};
  expect_same_answers({{{"latency", "workqueue"}, "latency", "name hits run_max_ns"}}, with_names);
  // The option `fields` prints no functions, and on some kernels not even their names in an event.
  expect_same_answers(
      {{{"latency", "wakeup"}, "latency", "tid hits max_ns"},
       {{"latency", "syscall"}, "latency", "name hits errors errno max_ns"},
       {{"latency", "block"}, "latency", "name hits max_ns"},
       {{"latency", "workqueue"}, "latency", "hits run_max_ns"},
       {{"hist", "block:block_rq_*", "--by", "rwbs,dev", "--sum", "nr_sector"}, "bucket", "key hits sums"},
       {{"trace", "sys_exit if ret < 0"}, "event", "tid fields"}},
      with_names + Words{"fields"});
  for (const std::string option : {"raw", "hex", "bin"})
    EXPECT_THAT(zond_failing(1, {"count", "-i", "/tmp/texts/" + option}).err, HasSubstr("option raw, hex or bin"));
}

TEST_F(Texts, GraphsUnderEachPrintOptionAnswerAsTheTraceDat) {
  REQUIRES(Feature::kernel_functions);
  SAME_ON_ALL_KERNELS();
  const Words timed = {"funcgraph-abstime", "funcgraph-cpu",    "funcgraph-overhead",
                       "funcgraph-overrun", "funcgraph-proc",   "funcgraph-tail",
                       "funcgraph-irqs",    "funcgraph-retval", "latency-format"};
  const Words untimed = {"funcgraph-duration", "context-info"};
  // Without its column of CPUs, a text can tell tasks apart only on one. None may leave it in the middle of a call.
  trace(kFunctions + std::string("taskset -p 1 $$; echo 1 >tracing_cpumask; echo function_graph >current_tracer"),
        workload("calls") + " sleep=1 sleep=1; echo a >/dev/null; echo b >/dev/null", timed + untimed);
  const std::vector<Asked> calls = {{{"graph", "--summary"}, "node", "name depth hits"},
                                    {{"count"}, "count", "name hits"}};
  const Words others = {"plain", "report", "raw-report"};
  expect_same_answers(calls, timed + untimed + others);
  expect_same_answers({{{"graph"}, "call", "name depth duration_ns"}}, timed + others);
  expect_same_answers({{{"report"}, "call", "name ts_ns cpu"}}, {"funcgraph-abstime"});
  for (const Json& change : zond({"diff", "--json", "/tmp/texts/dat", "/tmp/texts/plain"}).rows("change"))
    EXPECT_EQ(change["before"]["hits"], change["after"]["hits"]) << change;
  EXPECT_EQ(zond({"count", "--json", "-i", "/tmp/texts/plain"}).only("count", "__x64_sys_nanosleep")["hits"], 2);
}

TEST_F(Texts, AGraphWithAThresholdHasItsSlowCalls) {
  REQUIRES(Feature::kernel_functions);
  TAKES_LONG();
  trace(
      "printf '%s\\n' __x64_sys_nanosleep do_nanosleep >set_ftrace_filter; echo 20000 >tracing_thresh; echo "
      "function_graph >current_tracer",
      workload("calls") + " sleep=30 sleep=0 sleep=30", {});
  const Asked summary{{"graph", "--summary", "__x64_sys_nanosleep"}, "node", "name depth hits"};
  EXPECT_THAT(answer(summary, "/tmp/texts/dat"), testing::Contains(Json{"do_nanosleep", 1, 2}));
  expect_same_answers({summary, {{"count"}, "count", "name hits max_ns"}}, {"plain", "raw-report"});
}

TEST_F(Texts, PerfScriptWithAnyColumnsAnswersAsARecordingOfTheSameRun) {
  TAKES_LONG();
  afterwards("rm -r /tmp/texts");
  shell("mkdir /tmp/texts");
  zond({"record",
        "raw_syscalls:sys_enter if id == 110",
        "raw_syscalls:sys_exit if id == 110",
        "-o",
        "/tmp/texts/dat",
        "--",
        "perf",
        "record",
        "-q",
        "-N",
        "-B",
        "-g",
        "-e",
        "raw_syscalls:*",
        "--filter",
        "id == 110",
        "-o",
        "/tmp/texts/perf.data",
        workload("calls"),
        "getppid=50",
        "child=5"});
  shell(
      R"(cd /tmp/texts; perf script -i perf.data >plain; perf script -i perf.data --header --ns -F +pid,+period --show-task-events >more
           perf script -i perf.data -F comm,tid,time,event,trace >fewer)");
  EXPECT_EQ(zond({"count", "--json", "-i", "/tmp/texts/plain", "--comm", "calls"}).only("count", "sys_exit")["hits"],
            55);
  expect_same_answers({{{"trace", "--comm", "calls", "raw_syscalls:sys_exit"}, "event", "tid comm fields"},
                       {{"hist", "--comm", "calls", "--by", "tid,id,probe"}, "bucket", "key hits"}},
                      {"plain", "more", "fewer"});
}

TEST_F(Texts, PerfScriptsSamplesMakeTheProfileThatPerfReports) {
  TAKES_LONG();
  afterwards("rm -r /tmp/texts");
  shell("mkdir /tmp/texts; cd /tmp/texts; perf record -q -N -B -g -e cpu-clock -F 199 -o perf.data " + timing("busy") +
        " shares 1000");
  const std::string report = shell(
      "perf report -i /tmp/texts/perf.data --stdio --no-children -g none -F sample,sym | awk '$NF == \"half\" { print "
      "$1 }'");
  const uint64_t samples = parse_number(trim(report)).value_or(0);
  ASSERT_GT(samples, 20U) << report;
  for (const std::string columns : {"", "-F +pid,+misc --ns", "-F comm,tid,event,ip,sym", "-F ip,sym,dso", "-G"}) {
    shell("cd /tmp/texts; perf script -i perf.data " + columns + " >text");
    EXPECT_EQ(zond({"profile", "--json", "-i", "/tmp/texts/text"}).only("function", "half")["self_hits"], samples)
        << columns;
  }
  zond({"export", "/tmp/texts/text", "-o", "/tmp/texts/a.folded"});
  EXPECT_EQ(zond({"profile", "--json", "-i", "/tmp/texts/a.folded"}).only("function", "half")["self_hits"], samples);
}

}  // namespace
}  // namespace zond
