#include "ui/index/spilled_list.h"

#include <gtest/gtest.h>

namespace zond {
namespace {

// The longest goes to a temporary file.
TEST(SpilledList, FindsEveryItemWhereverItIsKept) {
  for (const uint64_t size : {0, 1, 256, 257, 512, 200'000}) {
    SpillFile file(Compression::none);
    SpilledList<uint64_t> list;
    for (uint64_t i = 0; i < size; ++i) list.push_back(2 * i, file);
    file.finish();
    ASSERT_EQ(list.size(), size);

    SpilledList<uint64_t>::Reader items(list, file);
    for (uint64_t i = 0; i < size; ++i) ASSERT_EQ(items[i], 2 * i);
    for (uint64_t i = 0; i <= size; i += i < 600 ? 1 : 997) {
      const auto is_early = [&](uint64_t item) { return item + 1 < 2 * i; };
      ASSERT_EQ(items.partition_point(0, is_early), i);
      ASSERT_EQ(items.partition_point(size, is_early), size);
    }
  }
}

}  // namespace
}  // namespace zond
