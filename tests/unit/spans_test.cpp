#include <gmock/gmock.h>

#include "base/strings.h"
#include "decode/forms/constants.h"
#include "decode/forms/forms.h"
#include "unit/support/program_test.h"
#include "unit/support/test_data.h"
#include "write_file.h"

namespace zond {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class RecordedSpans : public ProgramTest {
 protected:
  void SetUp() override {
    write_file(folder.path("text"),
               " a-7 [000] ..... 1.000001: take: id=1 size=10\n"
               " a-7 [000] ..... 1.000002: take: id=2 size=20\n"
               " b-8 [001] ..... 1.000011: give: id=1 size=5\n"
               " b-8 [001] ..... 1.000012: give: id=9 size=0\n"
               " a-7 [000] ..... 1.000020: take: id=2 size=30\n"
               " b-8 [001] ..... 1.000050: give: id=2 size=30\n"
               " a-7 [000] ..... 1.000060: take: id=3 size=40\n"
               "CPU:1 [LOST 2 EVENTS]\n"
               " b-8 [001] ..... 1.000070: give: id=3 size=40\n"
               " a-7 [000] ..... 1.000080: take: id=4 size=50\n"
               " a-7 [000] ..... 1.000090: give: id=0 size=0\n");
  }

  std::string asked(const std::string& question) const { return zond(question + " -i text"); }
};

TEST_F(RecordedSpans, ArePairedByKeyAndNeverAcrossALoss) {
  const std::string json = asked("trace 'take until give on id' --json");
  EXPECT_THAT(json, HasSubstr(R"("tid":7,"comm":"a","flags":".....","name":"take",)"
                              R"("fields":{"id":1,"size":10,"end_size":5},"duration_ns":10000})"));
  EXPECT_THAT(json, HasSubstr(R"({"id":2,"size":30,"end_size":30},"duration_ns":30000})"));
  EXPECT_THAT(json, HasSubstr(R"("end_size":null},"duration_ns":null,"unfinished":"running","open_ns":10000})"));
  EXPECT_THAT(json, testing::Not(HasSubstr(R"("id":3)")));
  EXPECT_THAT(json, HasSubstr(R"({"type":"spans","open":1,"without_room":0,"repeated_starts":1,"unmatched_ends":3,)"
                              R"("across_loss":1,"without_key":0})"));
}

TEST_F(RecordedSpans, WithoutKeysAreOfOneThread) {
  EXPECT_THAT(asked("count 'take until give' --csv"), HasSubstr("\ntake,,1,10000,"));
}

TEST_F(RecordedSpans, AreChosenByConditionsOnEitherSideAndOnTheWhole) {
  for (const char* span : {"take if size > 10 until give on id if duration > 20us",
                           "take until give if size == 30 on id", "take until give on id if end_size == 30"}) {
    EXPECT_THAT(asked("hist '" + std::string(span) + "' --filter 'duration > 1ns && id == 2' --sum duration --json"),
                HasSubstr(R"("hits":1,"sums":{"duration":30000})"))
        << span;
  }
  EXPECT_THAT(asked("hist 'take until give on id' --open --sum size,duration --json"),
              HasSubstr(R"("hits":1,"sums":{"size":50,"duration":10000})"));
}

TEST_F(RecordedSpans, ThatHaveNoRoomAreCounted) {
  const std::string json = asked("count 'take until give on id' --max-open 1 --json");
  EXPECT_THAT(json, HasSubstr(R"("without_room":1,"repeated_starts":0,)"));
  EXPECT_THAT(json, HasSubstr("--max-open"));
}

TEST_F(RecordedSpans, SumsChooseTheOrder) {
  const auto ids = [&](const std::string& options) {
    const std::string table = asked("hist take --by id --sum size " + options);
    std::string order;
    for (const std::string_view line : split(table, '\n')) order += std::isdigit(line[0]) != 0 ? line.substr(0, 1) : "";
    return order;
  };
  EXPECT_EQ(ids(""), "2431");
  EXPECT_EQ(ids("--sort id --top 3"), "123");
  EXPECT_THAT(ids("--sort hits"), StartsWith("2"));
}

TEST_F(RecordedSpans, MistakesAreNamed) {
  for (const auto& [question, complaint] : std::initializer_list<std::pair<const char*, const char*>>{
           {"trace 'take until give on nope'", "has no field 'nope' to be the span's key"},
           {"trace 'take until'", "it does not say where to probe"},
           {"trace 'take until give on'", "expected the name of a field that both sides have"},
           {"trace 'take until give until take'", "a span has one start and one end"},
           {"trace take --open", "--open is for spans"},
           {"hist take --sum nope", "no probe has a field 'nope'"},
           {"hist take --sum size --sort nope", "the columns are probe, hits, size"},
           {"trace 'take size:hex(300)'", "1 to 256 bytes"}}) {
    EXPECT_THAT(asked(question), testing::AllOf(HasSubstr(complaint), EndsWith("status 2\n")));
  }
}

TEST_F(RecordedSpans, FieldsCanBeGivenTypes) {
  EXPECT_THAT(asked("trace 'take id:be16 size:ip4' --json"), HasSubstr(R"("fields":{"id":256,"size":"10.0.0.0"})"));
}

TEST_F(RecordedSpans, NotesOfVersion2StillOpen) {
  const std::string lines = zond("trace --decode -i " + shell_quote(source_path("tests/data/recordings/spans.dat")));
  EXPECT_THAT(lines, HasSubstr(R"(filename="planted.txt" flags=O_RDWR|O_CREAT|O_TRUNC|O_CLOEXEC mode=0640 fd=3)"));
  EXPECT_THAT(lines, testing::ContainsRegex("\"kept-open.txt\".* unfinished=exited"));
  EXPECT_THAT(lines, HasSubstr("uservaddr=127.0.0.1:7311"));
}

TEST(Forms, ABufferIsWrittenAsInC) {
  using namespace std::string_view_literals;
  TextBuffer text;
  put_c_string(text, "a\"\\\n\f\0\0001\33\377"sv);
  EXPECT_EQ(text.view(), R"("a\"\\\n\f\0\0001\33\377")");
}

TEST(Constants, AreThoseOfTheTracesArchitecture) {
  const auto open_flags = [](const char* machine, uint64_t number) {
    TraceInfo info;
    info.machine = machine;
    TextBuffer text;
    put_constants(text, info, ConstantSet::open_flags, number);
    return std::string(text.view());
  };
  EXPECT_EQ(open_flags("x86_64", 0x4001), "O_WRONLY|O_DIRECT");
  EXPECT_EQ(open_flags("aarch64", 0x4001), "O_WRONLY|O_DIRECTORY");
  EXPECT_EQ(open_flags("armv7l", 0x10000), "O_RDONLY|O_DIRECT");
  EXPECT_EQ(open_flags("x86_64", 0x40000040), "O_RDONLY|O_CREAT|0x40000000");
}

}  // namespace
}  // namespace zond
