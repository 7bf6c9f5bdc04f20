#include <csignal>

#include "guest/support/source_test.h"

namespace zond {
namespace {

using testing::HasSubstr;

class Stopping : public SourceTest {
 protected:
  // A reader of 80 kB a second, for which a full buffer would last many minutes.
  static Words with_slow_reader(const std::string& arguments) {
    return {"bash", "-c",
            "set -o pipefail; " + built("zond") + " " + arguments + " | while read -r -N 16000 _; do sleep 0.2; done"};
  }
  static std::string flood() { return workload("calls") + " getppid=2000000000"; }
};

TEST_F(Stopping, ZondDoesNotFeedOnItsOwnCallsOfALibrary) {
  REQUIRES(Feature::uprobes);
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome =
      zond({"trace", "--json", "libc:malloc", "--user-stack", "-d", "1", "-a", "--", "/bin/sleep", "0.3"});
  ASSERT_FALSE(outcome.rows("event").empty());
  for (const Json& hit : outcome.rows("event")) {
    ASSERT_THAT(hit["comm"].get<std::string>(), testing::Not(HasSubstr("zond")));
    ASSERT_THAT(hit["flags"].get<std::string>(), testing::MatchesRegex("[.d][.a-zA-Z]\\.\\.\\."));
  }
}

TEST_F(Stopping, ComesSoonWhateverTheBacklog) {
  TAKES_LONG();
  for (const std::string limit : {"-d 2", "--max-rate 30000"}) {
    const Outcome outcome =
        run_program(with_slow_reader("trace raw_syscalls:sys_enter raw_syscalls:sys_exit " + limit + " -- " + flood()));
    EXPECT_EQ(outcome.status, 0) << limit << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("they are left out, and counted as lost")) << limit;
  }
}

TEST_F(Stopping, CtrlCSwitchesTheProbesOffWhileZondWaitsForItsReader) {
  SAME_ON_ALL_KERNELS();
  Process pipeline(with_slow_reader("trace raw_syscalls:sys_enter -- " + flood()));
  const std::string enabled =
      "cat /sys/kernel/tracing/instances/zond_*/events/raw_syscalls/sys_enter/enable 2>&1 || true";
  wait_until("its buffer has overrun", [] {
    return contains(shell("grep -hs '^overrun: [1-9]' /sys/kernel/tracing/instances/zond_*/per_cpu/*/stats || true"),
                    "overrun");
  });
  ::kill(children_of(pipeline.pid()).front(), SIGINT);
  wait_until("the probe is off", [&] { return !contains(shell(enabled), "1\n"); });
  EXPECT_THAT(pipeline.err(), testing::Not(HasSubstr("left out")));
  EXPECT_THAT(pipeline.finish().err, HasSubstr("they are left out, and counted as lost"));
}

}  // namespace
}  // namespace zond
