#include <gmock/gmock.h>
#include <lz4.h>
#include <rapidcheck/gtest.h>

#include <filesystem>

#include "agent/link/lz4.h"
#include "engine/survey.h"
#include "output/host_column.h"
#include "target/remote/remote_transport.h"
#include "target/remote/target_cache.h"
#include "write_file.h"

namespace zond {
namespace {

using testing::ElementsAre;

std::string through_lz4(const std::string& bytes) {
  std::string block;
  agent::compress_lz4(bytes, block);
  std::string back(bytes.size(), '\0');
  const int size =
      ::LZ4_decompress_safe(block.data(), back.data(), static_cast<int>(block.size()), static_cast<int>(back.size()));
  return size == std::ssize(back) ? back : "refused";
}

RC_GTEST_PROP(Lz4, IsReadBackByTheReferenceLibrary, (const std::vector<std::pair<std::string, uint8_t>>& runs)) {
  std::string bytes;
  for (const auto& [piece, times] : runs) {
    for (int i = 0; i <= times; ++i) bytes += piece;
  }
  RC_ASSERT(through_lz4(bytes) == bytes);
}

TEST(Lz4, ShrinksRunsOfEveryLength) {
  for (size_t length = 0; length < 600; ++length) EXPECT_EQ(through_lz4(std::string(length, 'a')).size(), length);
  std::string block;
  agent::compress_lz4(std::string(100'000, 'a'), block);
  EXPECT_LT(block.size(), 500U);
}

TEST(Route, PutsTheHostAfterAllOptions) {
  EXPECT_THAT(Route::over_ssh("pi@board", {"ProxyJump=gate", "-i my key", "-4"}).command,
              ElementsAre("ssh", "-o", "ProxyJump=gate", "-i", "my key", "-4", "-T", "--", "pi@board"));
}

TEST(Route, TellsAPortFromAnIpv6Address) {
  const auto port_and_host = [](const std::string& typed) {
    const std::vector<std::string> words = Route::over_ssh(typed, {}).command;
    return (words[1] == "-p" ? words[2] : "") + " " + words.back();
  };
  EXPECT_EQ(port_and_host("root@board:2222"), "2222 root@board");
  EXPECT_EQ(port_and_host("[::1]:2222"), "2222 ::1");
  EXPECT_EQ(port_and_host("root@fe80::1%eth0"), " root@fe80::1%eth0");
}

TEST(Route, RefusesHostsThatCouldBecomeOptionsOrShellCode) {
  for (const char* host : {"", "-oProxyCommand=x", "me@-x", "[-x]", "a b", "a;b", "$(x)", "`x`", "a\nb", "a'b", "me@",
                           "@host", "host:0", "host:x"}) {
    EXPECT_THROW(Route::over_ssh(host, {}), UsageError) << host;
  }
}

TEST(Route, SplitsACommandLikeAShellButRunsNothing) {
  EXPECT_THAT(Route::via("kubectl exec -i 'my pod' --").command, ElementsAre("kubectl", "exec", "-i", "my pod", "--"));
  for (const char* command : {"", "a | b", "a; b", "a $(b)", "a 'b"}) {
    EXPECT_THROW(Route::via(command), UsageError) << command;
  }
}

TEST(HostColumn, KeepsLinesWholeAndSummariesLast) {
  Output output(-1, Format::json);
  HostColumn column(output, 0);
  column.add("a", "{\"type\":\"summary\"}\n{\"type\":\"eve");
  column.add("b\"", "{\"type\":\"event\",\"cpu\":1}\n");
  column.add("a", "nt\"}\n");
  column.add("", "{\"type\":\"count\"}\n");
  column.write_summaries();
  EXPECT_EQ(output.text().view(), R"({"type":"event","host":"b\"","cpu":1}
{"type":"event","host":"a"}
{"type":"count","host":null}
{"type":"summary","host":"a"}
)");
}

TEST(HostColumn, WritesOneCsvHeaderAndKnowsQuotedNewlines) {
  Output output(-1, Format::csv);
  HostColumn column(output, 0);
  column.add("a", "name\n\"two\n");
  column.add("=b", "name\nx\n");
  column.add("a", "lines\"\n");
  EXPECT_EQ(output.text().view(), "host,name\n\"'=b\",x\na,\"two\nlines\"\n");
}

class TargetCacheTest : public testing::Test {
 protected:
  void SetUp() override { ::setenv("XDG_CACHE_HOME", ::mkdtemp(folder_.data()), 1); }
  void TearDown() override {
    ::unsetenv("XDG_CACHE_HOME");
    std::filesystem::remove_all(folder_);
  }

  static TargetCache cache(const std::string& stamp) { return {"board", {stamp, {"kprobes"}}}; }

  std::string folder_ = testing::TempDir() + "cache.XXXXXX";
};

TEST_F(TargetCacheTest, ForgetsAllAtAnotherStamp) {
  cache("boot 1").store("/proc/kallsyms", {{{"/proc/kallsyms", 0, "symbols"}}});
  EXPECT_EQ(cache("boot 1").load("/proc/kallsyms").value().files.at(0).content, "symbols");
  EXPECT_FALSE(cache("boot 2").load("/proc/kallsyms"));
  EXPECT_FALSE(cache("boot 1").load("/proc/kallsyms"));
}

TEST_F(TargetCacheTest, TakesADamagedEntryForAMiss) {
  cache("boot").store("key", {{{"path", 0, "symbols"}}});
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_)) {
    if (!entry.is_regular_file()) continue;
    std::string bytes = read_file(entry.path());
    bytes.back() = 'x';
    write_file(entry.path(), bytes);
  }
  EXPECT_FALSE(cache("boot").load("key"));
}

TEST_F(TargetCacheTest, LeavesOutWhatChangesWithinABoot) {
  EXPECT_TRUE(lasts_for_a_boot({"events/sched/*/format"}, {"kprobes"}));
  for (const char* path : {"events/kprobes/p/format", "events/zond_1_a/p/format", "events/*/*/format", "tracing_on"}) {
    EXPECT_FALSE(lasts_for_a_boot({path}, {"kprobes"})) << path;
  }
}

}  // namespace
}  // namespace zond
