#include <gtest/gtest.h>

#include "../../fuzz/replayed_capture.h"
#include "unit/support/test_data.h"

namespace zond {
namespace {

std::string conversation(const std::string& name) { return read_file(source_path("fuzz/seeds/wire_protocol/" + name)); }

// If the protocol or the order of requests has changed, fuzz/record-conversations makes new ones.
TEST(Conversation, OfARealAgentIsFollowedToItsEnd) {
  for (const char* name : {"local", "remote"}) EXPECT_EQ(replay_capture(conversation(name)), 3U) << name;
}

TEST(Conversation, CutAnywhereIsAnError) {
  for (const char* name : {"local", "remote"}) {
    const std::string whole = conversation(name);
    for (size_t size = 1; size < whole.size(); size += whole.size() / 23)
      EXPECT_THROW(replay_capture(whole.substr(0, size)), Error) << name << " " << size;
  }
}

// It tells how much of its replies has been read.
class WatchedAgent : public ReplayedAgent {
 public:
  explicit WatchedAgent(std::string_view conversation) : ReplayedAgent(conversation, "") {}

  AgentProcess start() override {
    AgentProcess process = ReplayedAgent::start();
    replies_ = process.from_agent.get();
    return process;
  }
  off_t bytes_read() const { return ::lseek(replies_, 0, SEEK_CUR); }

 private:
  int replies_ = -1;
};

TEST(Conversation, ReadingAheadStopsAtItsLimitAndKeepsTheOrder) {
  const std::string page(100'000, 'x');
  std::string flood;
  wire::append_frame(flood, wire::Welcome{});
  for (uint32_t number = 0; number < 100; ++number) wire::append_frame(flood, wire::Pages{number, {page}});
  WatchedAgent transport(flood);
  Agent agent(transport, "");

  for (int again = 0; again < 2; ++again) {
    agent.read_ahead(3'000'000);
    EXPECT_GE(transport.bytes_read(), 3'000'000);
    EXPECT_LT(transport.bytes_read(), 3'400'000);
  }
  for (uint32_t number = 0; number < 100; ++number) {
    ASSERT_EQ(agent.next_message()->as<wire::Pages>().source, number);
    agent.read_ahead(3'000'000);  // At last it meets the end, which must not cost what came before.
  }
  EXPECT_THROW(agent.next_message(), AgentLost);
}

}  // namespace
}  // namespace zond
