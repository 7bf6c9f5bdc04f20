#include "wire/recent_stacks.h"

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"

namespace zond::wire {
namespace {

TEST(RecentStacks, TheHostRebuildsEachStackFromAFractionOfIt) {
  constexpr size_t kSize = 8192;
  RecentStacks agent(kSize);
  RecentStacks host(kSize);
  std::mt19937 random(1);
  const int32_t threads[] = {1, 2, 3, 11};  // the last two share a slot
  std::map<int32_t, std::string> memory;
  size_t whole_bytes = 0;
  size_t sent_bytes = 0;
  for (int i = 0; i < 1000; ++i) {
    const int32_t thread = threads[i / 20 % 4];
    std::string& all = memory.try_emplace(thread, kSize, static_cast<char>(thread)).first->second;
    const size_t top = random() % 64 * 8;
    all[top + random() % 4096] = static_cast<char>(random());
    const ByteView stack = ByteView(all).substr(top);

    std::string sent;
    agent.append_changes(thread, stack, sent);
    ASSERT_EQ(host.apply_changes(thread, stack.size(), sent), stack);
    whole_bytes += stack.size();
    sent_bytes += sent.size();
  }
  EXPECT_LT(sent_bytes, whole_bytes / 5);
}

TEST(RecentStacks, RefusesChangesThatDoNotFit) {
  RecentStacks host(64);
  EXPECT_THROW(host.apply_changes(1, 65, std::string(200, '\0')), Error);
  EXPECT_THROW(host.apply_changes(1, 64, std::string(RecentStacks::kBitmapBytes + 63, '\1')), Error);
}

}  // namespace
}  // namespace zond::wire
