// Newer kernels copy programs' data into the events of system calls. zond records it only on request.
#include "base/file.h"
#include "base/strings.h"
#include "guest/support/guest_test.h"

namespace zond {
namespace {

using testing::HasSubstr;
using testing::Not;

class UserData : public GuestTest {
 protected:
  void SetUp() override {
    GuestTest::SetUp();
    REQUIRES(Feature::syscall_data);
    afterwards("rm -f /run/data.dat");
  }

  // The command line is part of a recording, so the words are in none.
  static Words writing() { return {"--", "sh", "-c", "printf %s%s hun ter2 >/dev/null; test -e /hid$()den; sync"}; }

  // Version 6 is not compressed.
  static std::string saved_by(const Words& question, const std::string& option) {
    zond(question + Words{option, "/run/data.dat", "--file-version", "6"} + writing());
    return read_file("/run/data.dat");
  }
};

TEST_F(UserData, IsInNoRecordingThatDidNotAskForIt) {
  for (const auto& [question, option] : std::vector<std::pair<Words, std::string>>{
           {{"record", "syscalls:*"}, "-o"},
           {{"record", "syscalls:sys_enter_write", "--ring", "64K", "--until", "syscalls:sys_enter_sync"}, "-o"},
           {{"count", "syscall:write", "syscall:newfstatat"}, "--save"},
           {{"trace", "syscall:write"}, "--save"},
           {{"hist", "syscalls:sys_enter_write", "--of", "count"}, "--save"}}) {
    SCOPED_TRACE(join(question, " "));
    const std::string file = saved_by(question, option);
    EXPECT_FALSE(contains(file, "hunter2") || contains(file, "/hidden"));
    EXPECT_THAT(zond({"report", "/run/data.dat"}).out, testing::ContainsRegex("write.*(count: |ret=)7"));
  }
  EXPECT_TRUE(zond({"report", "--json", "/run/data.dat"}).rows("event").at(0)["fields"].at("__buf_val").is_null());
}

TEST_F(UserData, IsRecordedForTheEventsThatNameIt) {
  EXPECT_TRUE(contains(saved_by({"record", "syscalls:sys_enter_write __buf_val"}, "-o"), "hunter2"));
  EXPECT_THAT(zond({"report", "/run/data.dat"}).out, HasSubstr(" (68:75:6e:74:65:72:32) \"hunter2\", count: 7)"));

  const std::string by_path = "syscalls:* if __filename_val == \"/hidden\"";
  EXPECT_THAT(zond(Words{"trace", by_path} + writing()).out,
              testing::AllOf(HasSubstr(" \"/hidden\", "), Not(HasSubstr("\\"))));
  EXPECT_THAT(zond_failing(1, Words{"trace", by_path, "syscalls:sys_enter_write"} + writing()).err,
              HasSubstr("would copy the programs' data for sys_enter_write too"));
}

}  // namespace
}  // namespace zond
