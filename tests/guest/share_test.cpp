#include <sys/stat.h>

#include "base/file.h"
#include "base/strings.h"
#include "guest/support/guest_test.h"

namespace zond {
namespace {

using testing::HasSubstr;

class Share : public GuestTest {
 protected:
  static constexpr const char* kProbe = "__x64_sys_close fd=+112(%di):s32 if fd > 4000";

  void SetUp() override {
    GuestTest::SetUp();
    SAME_ON_ALL_KERNELS();
    afterwards(built("zond") + " share --remove closes 2>/dev/null || true");
    disclosure = zond({"share", "closes", "--group", "4321", kProbe}).out;
  }

  static Words as_user(const std::string& groups, const Words& arguments) {
    return Words{"setpriv", "--reuid=65534", "--regid=65534", groups, built("zond")} + arguments;
  }
  static Words as_member(const Words& arguments) { return as_user("--groups=4321", arguments); }

  std::string disclosure;
};

TEST_F(Share, LetsMembersTraceCountAndHistAtOnce) {
  EXPECT_THAT(disclosure, testing::ContainsRegex("other users' too.*with fd"));
  Process tracer(as_member({"trace", "--shared", "closes", "--json", "--filter", "fd != 4003"}));
  Process counter(as_member({"count", "--shared", "closes", "--json"}));
  Process charter(as_member({"hist", "--shared=closes", "--json", "--by", "fd"}));
  for (Process* member : {&tracer, &counter, &charter}) member->wait_for("capturing");
  zond({"mark", "for root's eyes"});
  run_program({workload("calls"), "close=4002", "close=4003", "close=4003"});

  EXPECT_EQ(tracer.interrupt().only("event")["fields"]["fd"], 4002);
  EXPECT_EQ(counter.interrupt().only("count")["hits"], 3);
  std::map<int, int> hits;
  for (const Json& bucket : charter.interrupt().rows("bucket")) hits[bucket["key"]["fd"]] = bucket["hits"];
  EXPECT_EQ(hits, (std::map<int, int>{{4002, 1}, {4003, 2}}));
}

TEST_F(Share, GivesNothingElseToMembersAndNothingToOthers) {
  const Words trace = {"trace", "--shared", "closes"};
  for (const Words& more :
       {Words{"vfs_read"}, {"--", "touch", "/run/as-root"}, {"--save", "/run/as-root"}, {"--take-over"}, {"--stack"}}) {
    const Outcome outcome = run_program(as_member(trace + more));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("a shared capture cannot"));
  }
  EXPECT_FALSE(file_exists("/run/as-root"));
  // `regs` is the function's own argument, which the probe does not name.
  for (const Words& asked : {Words{"trace", "--filter", "regs != 0"}, {"hist", "--by", "regs"}})
    EXPECT_EQ(run_program(as_member(asked + Words{"--shared", "closes", "-d", "100ms"})).status, 2);
  EXPECT_EQ(run_program(as_member({"share", "--remove", "closes"})).status, 1);

  EXPECT_THAT(run_program(as_user("--clear-groups", trace)).err, HasSubstr("you are not in the group"));
  ASSERT_EQ(::chmod("/run/zond-shares/closes", 0666), 0);
  EXPECT_THAT(run_program(as_user("--clear-groups", trace)).err, HasSubstr("you are not in the group 4321"));
}

TEST_F(Share, IsListedAndRemovedWithItsRunningCaptures) {
  EXPECT_EQ(zond({"share", "--list", "--json"}).only("share"),
            Json({{"type", "share"}, {"name", "closes"}, {"group", "4321"}, {"running", true}, {"probes", {kProbe}}}));
  Process tracer(as_member({"trace", "--shared", "closes"}));
  tracer.wait_for("capturing");
  zond({"share", "--remove", "closes"});
  EXPECT_EQ(changes(), "");
  EXPECT_EQ(tracer.finish().status, 0);
  EXPECT_FALSE(file_exists("/run/zond-shares"));
  EXPECT_FALSE(file_exists("/etc/zond-shares"));
}

}  // namespace
}  // namespace zond
