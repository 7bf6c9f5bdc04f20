// The static zonds of scripts/dist: as the host for each board, and on the arm64 board as its own.
#include <cstdlib>

#include "base/strings.h"
#include "remote/board.h"

namespace zond {
namespace {

class OneFileAndABoard : public Board {};

TEST_P(OneFileAndABoard, HasTheAgentInside) {
  on_target("rm -rf /var/tmp/.zond-agent /dev/shm/.zond-agent /run/.zond-agent");
  Words words = zond_words({"count", "--json", getppid_function(), "--", "/opt/probed", "getppid", "100"}, on());
  words.front() = built("../dist/zond-x86_64");
  const Outcome outcome = run_program(words);
  EXPECT_EQ(outcome.only("count")["hits"], 100) << outcome;
}

TEST_P(OneFileAndABoard, RunsOnArm64AsItsOwnHost) {
  ONLY_ON_HOSTS("arm64", "no other board has a static zond of its own");
  if (std::getenv("ZOND_HAS_ARM64_FILE") == nullptr)
    GTEST_SKIP() << "it needs zond-aarch64, which `scripts/test arm64`, `boards` and `matrix` build";
  afterwards("rm -f /opt/zond /opt/x86.dat");
  upload(built("../dist/zond-aarch64"), "/opt/zond");
  const auto there = [](const std::string& arguments) { return Outcome{.out = on_target("/opt/zond " + arguments)}; };

  const Json counted = there("count --json " + getppid_function() + " -- /opt/probed getppid 300").only("count");
  EXPECT_EQ(counted["hits"], 300);
  EXPECT_GT(counted["total_ns"], 0);
  EXPECT_EQ(there("count --json /opt/probed:main -- /opt/probed getppid 30").only("count")["hits"], 1);
  EXPECT_THAT(there("trace syscall:openat --decode -- /opt/probed calls").out,
              testing::ContainsRegex(R"("/no/such/file" flags=O_RDONLY mode=[0-7]+ ret=-ENOENT)"));

  const std::string recording = "tests/data/recordings/program-graph.dat";
  upload(recording, "/opt/x86.dat");
  EXPECT_EQ(there("report /opt/x86.dat").out, trim(run_program({built("zond"), "report", recording}).out));
}

INSTANTIATE_TEST_SUITE_P(On, OneFileAndABoard, testing::ValuesIn(board_hosts()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace zond
