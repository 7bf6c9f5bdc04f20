#include "ui/index/index_memory.h"

#include <gtest/gtest.h>

#include "base/units.h"

namespace zond {
namespace {

TEST(IndexMemory, FillsItsBlocksWithLargePartsBetweenSmallOnes) {
  constexpr size_t kQuarterOfBlock = 256 * kKibibyte;
  IndexMemory memory;
  const char* end = nullptr;
  int blocks = 0;
  for (int part = 0; part < 12; ++part) {
    ASSERT_NE(memory.allocate(512), nullptr);
    const auto* start = static_cast<const char*>(memory.allocate(kQuarterOfBlock));
    if (start != end) ++blocks;
    end = start + kQuarterOfBlock;
  }
  EXPECT_EQ(blocks, 3);
}

}  // namespace
}  // namespace zond
