#include "model/stack_table.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <thread>

#include "analysis/hist/histogram.h"
#include "decode/user_stack_text.h"

namespace zond {
namespace {

HeldStack kernel_stack(StackTable& table, const std::vector<uint64_t>& addresses) { return table.intern(addresses); }

void add_many_stacks(StackTable& table) {
  for (uint64_t i = 0; i < 10'000; ++i) kernel_stack(table, std::vector<uint64_t>(100, 1000 + i));
}

TEST(StackTable, GivesEqualStacksEqualIds) {
  StackTable table;
  const HeldStack stack = kernel_stack(table, {1, 2});
  EXPECT_EQ(kernel_stack(table, {1, 2}), stack);
  EXPECT_EQ(table.intern(std::vector<Frame>{{1}, {2}}), stack);
  EXPECT_NE(kernel_stack(table, {2, 1}), stack);
  EXPECT_NE(kernel_stack(table, {1}), stack);

  const HeldStack user = UserStackDecoder(table).decode("f+0x1 [a]\nmain+0x2 [a]\n");
  EXPECT_EQ(user->frames.size(), 2U);
  EXPECT_EQ(UserStackDecoder(table).decode("f+0x1 [a]\nmain+0x2 [a]"), user);
  EXPECT_NE(UserStackDecoder(table).decode("f+0x1 [a]\nmain+0x3 [a]\n"), user);
  EXPECT_NE(kernel_stack(table, {0, 0}), user);
}

TEST(StackTable, ForgetsOnlyWhatNobodyHolds) {
  StackTable table;
  const HeldStack held = kernel_stack(table, {1, 2});
  const std::weak_ptr<const Stack> dropped = kernel_stack(table, {3});
  uint64_t sum = 0;
  std::thread reader([&] {
    for (int i = 0; i < 100'000; ++i) sum += held->frames[1].address;
  });
  add_many_stacks(table);
  reader.join();
  EXPECT_EQ(sum, 200'000U);
  EXPECT_LT(table.bytes(), StackTable::kUsualBytes + 4096);
  EXPECT_TRUE(dropped.expired());
  EXPECT_EQ(kernel_stack(table, {1, 2}), held);
}

TEST(StackTable, StaysSmallWhenNoUserStackComesTwice) {
  StackTable table;
  UserStackDecoder decoder(table);
  const std::weak_ptr<const UserFrame> first = decoder.decode("first")->frames[0].user;
  for (int i = 0; i < 3000; ++i) decoder.decode(std::string(10'000, 'f') + std::to_string(i));
  EXPECT_LT(table.bytes(), 5 * StackTable::kUsualBytes);
  EXPECT_TRUE(first.expired());
}

TEST(StackTable, AHistogramHoldsTheStacksOfItsKeys) {
  StackTable table;
  const HistogramSpec spec{.keys = {"stack"}};
  HistogramTable histogram(spec);
  for (int round = 0; round < 2; ++round) {
    PackedKey key;
    key.add_stack(kernel_stack(table, {0x1004}).get(), UserStackDecoder(table).decode("main+0x2 [a]\n").get());
    histogram.add_value(key, 0, false);
    add_many_stacks(table);
  }
  const Histogram result = histogram.result(KernelSymbols("1000 T f\n2000 T _etext\n"));
  ASSERT_EQ(result.rows.size(), 1U);
  EXPECT_EQ(result.rows[0].hits, 2U);
  EXPECT_THAT(result.rows[0].key[0].frames, testing::ElementsAre(testing::StartsWith("f+0x4"), "main+0x2 [a]"));
}

TEST(UserStackText, TakesALineApart) {
  const auto parts = [](std::string_view line) {
    const UserFrame frame = decode_user_frame(line);
    return frame.function + "|" + (frame.offset ? std::to_string(*frame.offset) : "") + "|" +
           (frame.is_inlined ? "inlined|" : "|") + frame.source + "|" + frame.object;
  };
  EXPECT_EQ(parts("send+0x1f my conn.cpp:42 [server]"), "send|31||my conn.cpp:42|server");
  EXPECT_EQ(parts("a::operator[] (inlined) c++0x.h:7 [server]"), "a::operator[]||inlined|c++0x.h:7|server");
  EXPECT_EQ(parts("read+0x0 [libc.so.6]"), "read|0|||libc.so.6");
  EXPECT_EQ(parts("0x10 [vdso]"), "|16|||vdso");
  EXPECT_EQ(parts("0x10"), "|16|||");
  EXPECT_EQ(parts("f+0x01 [a]"), "f+0x01 [a]||||");
}

TEST(UserStackText, AnyLineComesBackTheSame) {
  EXPECT_TRUE(rc::check([] {
    std::string line;
    for (const std::string& piece :
         *rc::gen::resize(8, rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
                                 "f", "+", "0x", "+0x1f", "0", "A", " ", " [", "]", " (inlined)", " a.c:1", "\t"))))
      line += piece;
    RC_ASSERT(encode_user_frame(decode_user_frame(line)) == line);
  }));
}

}  // namespace
}  // namespace zond
