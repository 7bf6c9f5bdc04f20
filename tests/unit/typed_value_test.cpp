#include "decode/typed_value.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "capture/perf/address_spaces.h"
#include "decode/bound_condition.h"
#include "output/hits/typed_values.h"

namespace zond {
namespace {

// A probe's record: a pointer, a word that was fetched through it, and a string that could not be read.
class TypedRecord : public testing::Test {
 protected:
  void fill(uint64_t pointer, uint64_t word) {
    store(record_.data(), pointer);
    store(record_.data() + 8, word);
  }

  std::string shown(const ProbeValue& value) const {
    TextBuffer out;
    TextBuffer scratch;
    put_typed_text(out, TypedValue(value, format_), record_, info_, scratch);
    out.put(' ');
    JsonWriter json(out);
    put_typed_json(json, TypedValue(value, format_), record_, info_, scratch);
    return std::string(out.view());
  }

  bool holds(const ProbeValue& value, std::string_view condition) const {
    const Event event{.format = &format_, .data = record_};
    return BoundCondition(Condition::parse(condition), format_, nullptr, {TypedValue(value, format_)})
        .holds({&event}, info_);
  }

  TraceInfo info_;
  const EventFormat format_ = EventFormat::parse("zond",
                                                 "name: p\nID: 1\nformat:\n"
                                                 "\tfield:u64 pointer;\toffset:0;\tsize:8;\tsigned:0;\n"
                                                 "\tfield:u64 word;\toffset:8;\tsize:8;\tsigned:0;\n"
                                                 "\tfield:__data_loc char[] text;\toffset:16;\tsize:4;\tsigned:1;\n",
                                                 {});
  std::string record_ = std::string(20, '\0');
};

TEST_F(TypedRecord, AValueBehindANullPointerIsUnknownAndPassesNoTest) {
  const ProbeValue state{
      "state", {.kind = ValueStyle::Kind::integer, .bits = 8, .enumerators = {{"BUSY", 5}}}, "word", {"pointer"}};
  fill(0x7000, 0x105);
  EXPECT_EQ(shown(state), "BUSY 5");
  EXPECT_TRUE(holds(state, "state == BUSY"));
  EXPECT_THROW(holds(state, "state == BUSSY"), UsageError);
  fill(0, 0x105);
  EXPECT_EQ(shown(state), "? null");
  EXPECT_FALSE(holds(state, "state == 5 || state != 5"));
}

TEST_F(TypedRecord, APointerIsNegativeOnlyIfItIsAnError) {
  const ProbeValue result{"ret", {.kind = ValueStyle::Kind::pointer, .may_be_error = true}, "word"};
  fill(0, -2);
  EXPECT_EQ(shown(result), "-ENOENT \"0xfffffffffffffffe\"");
  EXPECT_TRUE(holds(result, "ret < 0 && ret == -ENOENT"));
  fill(0, 0xffff888000001000);
  EXPECT_FALSE(holds(result, "ret <= 0"));
  EXPECT_TRUE(holds(result, "ret == 0xffff888000001000"));
  EXPECT_TRUE(holds(result, "ret < 0xffffffff81000000"));
}

TEST_F(TypedRecord, APathIsFilledInOnlyFromItsOwnAddress) {
  const ProbeValue path{.name = "path",
                        .style = {.kind = ValueStyle::Kind::text},
                        .field = "text",
                        .guards = {"pointer"},
                        .is_behind_pointer = true,
                        .is_path = true};
  EXPECT_EQ(shown(path), "NULL null");
  EXPECT_TRUE(holds(path, "path == 0"));
  fill(0x7000, 0);
  TypedValue(path, format_).fill_in_path(record_, 0x8000, "/other");
  EXPECT_EQ(shown(path), "? null");
  TypedValue(path, format_).fill_in_path(record_, 0x7000, "/a\nb");
  EXPECT_EQ(shown(path), "\"/a\\x0ab\" \"/a\\nb\"");
}

TEST(AddressSpaces, FollowMappingsForksAndExecs) {
  struct NoFiles : LocalFiles {
    Fd open(const std::string& /*path*/) override { return {}; }
  } files;
  AddressSpaces spaces(files, {});
  const auto at = [&](int32_t process, uint64_t address) {
    const CodeAddress code = spaces.locate(process, address);
    return std::string(code.file) + "+" + std::to_string(code.address);
  };
  spaces.apply({.process = 1, .what = Mapping{1000, 2000, 0, "/old"}});
  spaces.apply({.process = 1, .what = Mapping{1200, 1300, 50, "/new"}});
  spaces.apply({.process = 2, .what = PerfRecord::Fork{1}});
  spaces.apply({.process = 1, .what = PerfRecord::Exec{}});
  EXPECT_EQ(at(2, 1199), "/old+199");
  EXPECT_EQ(at(2, 1200), "/new+50");
  EXPECT_EQ(at(2, 1300), "/old+300");
  EXPECT_EQ(at(2, 2000), "+0");
  EXPECT_EQ(at(1, 1200), "+0");
  EXPECT_THROW(parse_perf_records(std::string("\x09\0\0\0\0\0\x10\0........", 16), 0, 0), Error);
}

}  // namespace
}  // namespace zond
