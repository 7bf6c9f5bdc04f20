#include "base/out_of_memory.h"

#include <gtest/gtest.h>

#include <new>
#include <thread>

namespace zond {
namespace {

// A sanitizer's operator new never fails, so this does what the usual one does then.
void run_out_in_a_thread() {
  explain_running_out_of_memory("zond", "out of memory: free some");
  std::thread(std::get_new_handler()).join();
}

TEST(OutOfMemory, IsExplainedEvenWhereNothingCatchesIt) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_out_in_a_thread(), testing::ExitedWithCode(1), "^zond: out of memory: free some\n$");
}

}  // namespace
}  // namespace zond
