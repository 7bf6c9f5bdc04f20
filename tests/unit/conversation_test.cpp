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

}  // namespace
}  // namespace zond
