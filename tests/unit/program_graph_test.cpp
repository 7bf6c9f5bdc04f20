#include <gmock/gmock.h>

#include "analysis/calls/call_tree_builder.h"
#include "unit/support/program_test.h"
#include "unit/support/test_data.h"

namespace zond {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// Three calls of `handle` in tests/programs/graphs/tree.c, with the root's argument. It has notes of version 3.
class RecordedProgramGraph : public ProgramTest {
 protected:
  std::string asked(const std::string& question) const {
    return zond(question + " " + shell_quote(source_path("tests/data/recordings/program-graph.dat")));
  }
};

TEST_F(RecordedProgramGraph, IsATreeInEveryReader) {
  EXPECT_THAT(
      asked("report"),
      ContainsRegex("\\|  handle\\(n=2\\) \\{\n[^\n]*\\|    parse\\(\\) \\{\n[^\n]* us +\\|      token\\(\\);"));
  EXPECT_THAT(asked("export -f folded"), HasSubstr("handle;reply;flush;getppid "));
  EXPECT_THAT(asked("export -f chrome"), ContainsRegex(R"("ph":"B","name":"handle"[^\n]*"fields":\{"n":1\})"));
  EXPECT_THAT(asked("export -f csv"), ContainsRegex(R"(call,handle,[0-9]+,,"\{""n"":1\}",,0,)"));
  EXPECT_THAT(asked("export -f perfetto"), HasSubstr(R"({"n":2})"));
}

TEST_F(RecordedProgramGraph, AnswersOtherQuestions) {
  EXPECT_THAT(asked("count --json fib token -i"), HasSubstr(R"("name":"fib","cpu":null,"hits":15,)"));
  const std::string parse = asked("graph --summary ./app:parse -i");
  EXPECT_THAT(parse, ContainsRegex("\n +3 [^\n]*s  parse\n"));
  EXPECT_THAT(parse, Not(HasSubstr("fib")));
  EXPECT_THAT(asked("graph --summary 'handle if n > 0' -i"), ContainsRegex("\n +4 [^\n]* token\n"));
  EXPECT_THAT(asked("graph --summary --filter 'n == 0' -i"), ContainsRegex("\n +2 [^\n]* token\n"));
}

// Leaves one event out, and may say so.
struct Gap final : EventStage {
  Gap(EventSink& next, size_t place, bool is_told) : EventStage(next), left(place), is_told(is_told) {}
  void on_event(const Event& event) override {
    if (left-- != 0) return next_.on_event(event);
    if (is_told) next_.on_loss({.count = 1, .from_ns = event.ts_ns, .until_ns = event.ts_ns});
  }
  size_t left;
  bool is_told;
};

struct WholeCalls final : CallTreeSink {
  void on_tree(const CallTree& tree) override {
    counts.push_back(std::ranges::count_if(tree.calls, &Call::has_returned));
  }
  std::vector<int> counts;
};

TEST(ProgramGraph, AMissingEventSpoilsOnlyItsOwnTree) {
  constexpr size_t kEventsOfACall = 24;
  constexpr int kCallsInATree = 13;
  const auto recording = open_recording(InputFile::open(source_path("tests/data/recordings/program-graph.dat")));
  for (const bool is_told : {true, false}) {
    for (size_t place = 1; place < kEventsOfACall; ++place) {
      WholeCalls trees;
      CallTreeBuilder builder(recording->info(), {}, trees);
      Gap gap(builder, place, is_told);
      recording->read(gap);
      EXPECT_THAT(trees.counts, testing::ElementsAre(testing::Lt(kCallsInATree), kCallsInATree, kCallsInATree))
          << place;
    }
  }
}

}  // namespace
}  // namespace zond
