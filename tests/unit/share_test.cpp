#include <gmock/gmock.h>

#include "base/error.h"
#include "share/approval.h"

namespace zond::share {
namespace {

const Definition kShared = {.probes = {"vfs_read $retval", "sched:sched_switch"}};

TEST(Approval, RunsTheSharedProbesWithTheMembersOptionsSpeltOut) {
  EXPECT_THAT(approved_arguments(kShared, {"trace", "-d4", "--comm", "--save", "--json", "--cpu=0"}),
              testing::ElementsAre("trace", "--buffer=2M", "--named-values", "--no-markers", "--duration=4",
                                   "--comm=--save", "--json", "--cpu=0", "vfs_read $retval", "sched:sched_switch"));
  EXPECT_EQ(approved_arguments(kShared, {"hist", "sched:sched_switch", "--by", "comm"}).back(), "sched:sched_switch");
}

TEST(Approval, RefusesAllElse) {
  const std::vector<std::vector<std::string>> asks = {{},
                                                      {"graph"},
                                                      {"clean"},
                                                      {"trace", "vfs_write"},
                                                      {"trace", "vfs_read $retval $arg2"},
                                                      {"trace", "--", "id"},
                                                      {"trace", "-i", "/etc/shadow"},
                                                      {"trace", "--on", "host"},
                                                      {"trace", "--via=sh"},
                                                      {"trace", "--comm="},
                                                      {"trace", "--comm"},
                                                      {"trace", "--json=x"},
                                                      {"trace", "-"},
                                                      {"trace", "--printk"},
                                                      {"trace", "--filter", "__probe_func > 5"},
                                                      {"hist", "--by", "comm,stack"},
                                                      {"hist", "--of", "parent_ip"},
                                                      {"trace", "--comm", std::string("a\0b", 3)}};
  for (const auto& ask : asks)
    EXPECT_THROW(approved_arguments(kShared, ask), UsageError) << testing::PrintToString(ask);
  EXPECT_THROW(approved_arguments({.probes = {"libc:read"}, .has_user_probes = true}, {"trace", "-p", "5"}),
               UsageError);
  EXPECT_THROW(check_name("../passwd"), UsageError);
}

}  // namespace
}  // namespace zond::share
