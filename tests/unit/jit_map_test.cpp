#include "symbols/jit_map.h"

#include <gtest/gtest.h>

namespace zond {
namespace {

std::string name_at(const JitMap& map, uint64_t address) {
  const JitMap::Function* function = map.find(address);
  return function != nullptr ? function->name : "none";
}

TEST(JitMap, ReadsTheSameHoweverItIsWritten) {
  for (const char* text : {"1000 20 JS:*fib app.js:1\n", "0x1000 0x20 JS:*fib app.js:1",
                           "1000\t20\tJS:*fib app.js:1\r\n", "\ufeff1000 20 JS:*fib app.js:1\n",
                           "\n# a remark\n1020 8\nffffffffffffffff 2000 wraps\n  1000  20  JS:*fib app.js:1  \n"}) {
    SCOPED_TRACE(text);
    JitMap map;
    map.add_text(text);
    EXPECT_EQ(name_at(map, 0xfff), "none");
    EXPECT_EQ(name_at(map, 0x1000), "JS:*fib app.js:1");
    EXPECT_EQ(name_at(map, 0x101f), "JS:*fib app.js:1");
    EXPECT_EQ(name_at(map, 0x1020), "none");
  }
}

TEST(JitMap, NewCodeReplacesWhatItOverlaps) {
  JitMap map;
  map.add_text("1000 20 first\n1020 20 second\n1040 20 third\n1010 20 new\n");
  EXPECT_EQ(name_at(map, 0x1000), "none");
  EXPECT_EQ(name_at(map, 0x1025), "new");
  EXPECT_EQ(name_at(map, 0x1040), "third");
}

TEST(JitMap, AHalfWrittenLineIsReadAgain) {
  const std::string file = "1000 20 first\n2000 20 second\n";
  JitMap map;
  map.add_text(file.substr(0, file.size() - 4));
  map.add_text(file.substr(map.offset()));
  EXPECT_EQ(name_at(map, 0x2000), "second");
  EXPECT_EQ(map.offset(), file.size());
}

}  // namespace
}  // namespace zond
