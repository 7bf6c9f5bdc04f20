#include <gmock/gmock.h>

#include "analysis/counts/distribution.h"
#include "engine/bpf/code/assembler.h"
#include "engine/bpf/hooks.h"
#include "engine/bpf/read/cells.h"
#include "engine/engine.h"

namespace zond::bpf {
namespace {

std::vector<uint64_t> words_of(const std::string& code) {
  std::vector<uint64_t> words;
  for (size_t at = 0; at < code.size(); at += kWord) words.push_back(word_at(code, at));
  return words;
}

TEST(BpfAssembler, LeavesOutWhatCannotBeReachedAndMendsTheJumps) {
  Assembler code;
  const Label end = code.label();
  code.jump_if(r1, Is::equal, int64_t{1} << 32, end);
  code.return_with(1);
  code.move(r2, 7);
  code.place(end);
  code.return_with(0);
  EXPECT_THAT(words_of(code.finish()),
              testing::ElementsAre(0x0518, 0x1'0000'0000, 0x0002'511d, 0x1'0000'00b7, 0x95, 0xb7, 0x95));
}

TEST(BpfAssembler, RefusesAJumpThatIsTooFar) {
  Assembler code;
  code.unless(r1, Is::equal, 0, [&] {
    for (int i = 0; i < 40'000; ++i) code.add(r1, 1);
  });
  code.return_with(0);
  EXPECT_THROW(code.finish(), EngineCannot);
}

// 100 s and some nanoseconds, whose squares would not fit in a word.
TEST(BpfCells, GiveTheMomentsAndTheExtremesOfTheirDurations) {
  constexpr uint64_t kLowerEnd = uint64_t{93} << 30;
  TakenCell cell{.spread = Spread(), .head = {.flags = KeyHead::has_value, .mantissa = 93, .shift = 30}};
  Distribution expected;
  for (const uint64_t distance : {5U, 1'000'000'000U, 1'000'000'007U}) {
    expected.add(kLowerEnd + distance);
    cell.sums = {1, cell.sums.hits + 1, cell.sums.sum + distance};
    *cell.spread = {cell.spread->low_squares + low_bytes(distance * distance, 4),
                    cell.spread->high_squares + (distance * distance >> 32), ~(kLowerEnd + 5), kLowerEnd + distance};
  }
  Distribution summed;
  summed.add(cell.total());
  EXPECT_EQ(cell.total().hits, 0U) << "they were counted at their entries";
  EXPECT_EQ(summed.moments().total, expected.moments().total);
  EXPECT_NEAR(summed.moments().sample_variance() / expected.moments().sample_variance(), 1, 1e-9);
  EXPECT_EQ(summed.min(), expected.min());
  EXPECT_EQ(summed.percentile(50), expected.percentile(50));
  EXPECT_EQ(summed.max(), expected.max());
}

TEST(BpfCells, OfASiteThatDoesNotExistAreAnError) {
  const TakenCell cell{.head = {.site = 2}};
  EXPECT_EQ(cell.site_among(3), 2U);
  EXPECT_THROW(cell.site_among(2), Error);
}

TEST(BpfHooks, AvoidWhatProgramsCallAndNotWhatOnlySoundsSo) {
  for (const char* name : {"bpf_ktime_get_ns", "__rcu_read_lock", "copy_from_kernel_nofault", "perf_output_begin"})
    EXPECT_TRUE(may_serve_programs(name)) << name;
  for (const char* name : {"tcp_bpf_sendmsg", "__d_lookup_rcu", "__x64_sys_bpf", "vfs_read"})
    EXPECT_FALSE(may_serve_programs(name)) << name;
}

}  // namespace
}  // namespace zond::bpf
