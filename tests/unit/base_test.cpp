#include <gmock/gmock.h>

#include "base/glob.h"
#include "base/json_writer.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "base/text_buffer.h"
#include "base/unicode.h"
#include "base/units.h"

namespace zond {
namespace {

using testing::ElementsAre;

TEST(Units, DurationsAreExact) {
  EXPECT_EQ(parse_duration("4"), 4 * kSecond);
  EXPECT_EQ(parse_duration("250ms"), 250 * kMillisecond);
  EXPECT_EQ(parse_duration("0.1"), 100 * kMillisecond);
  EXPECT_EQ(parse_duration(".5us"), 500U);
  EXPECT_EQ(parse_duration("2m"), 120 * kSecond);
  EXPECT_EQ(parse_duration("7", 1), 7U);
}

TEST(Units, BadQuantitiesAreRefused) {
  for (const char* text : {"", "ms", "-1", "1.2.3", "4 s", "4x", ".", "99999999999999999999", "9999999999h"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(Units, SizesTakeEitherCase) {
  EXPECT_EQ(parse_size("64k"), 65536U);
  EXPECT_EQ(parse_size("1.5MiB"), 1572864U);
  EXPECT_EQ(parse_size("8", kKibibyte), 8192U);
}

TEST(Units, CpuLists) {
  EXPECT_THAT(*parse_cpu_list("3,0,2-3\n"), ElementsAre(0, 2, 3));
  for (const char* text : {"", "1-", "2-1", "a", "0,,1", "0-99999"}) EXPECT_FALSE(parse_cpu_list(text)) << text;
}

TEST(Glob, MatchesLikeTheShell) {
  EXPECT_TRUE(Glob("icmp*").matches("icmp"));
  EXPECT_TRUE(Glob("*_r[ce]?").matches("icmp_rcv"));
  EXPECT_TRUE(Glob("a*z").matches("a" + std::string(400, 'm') + "z"));
  EXPECT_FALSE(Glob("icmp").matches("icmp_rcv"));
  EXPECT_FALSE(Glob("icmp?").matches("icmp"));
}

TEST(NearMatches, PutsTheNearestFirst) {
  NearMatches near("icmp_recv");
  for (const char* name : {"vfs_read", "igmp_rcv", "icmp_rcv", "__do_icmp_recv_error"}) near.consider(name);
  EXPECT_EQ(near.question(), "did you mean icmp_rcv, igmp_rcv or __do_icmp_recv_error?");
  EXPECT_EQ(NearMatches("x").question(), "");
}

TEST(Strings, ShellQuoteKeepsTextAsText) {
  EXPECT_EQ(shell_quote("vfs_read"), "vfs_read");
  EXPECT_EQ(shell_quote("it's $x"), "'it'\\''s $x'");
  EXPECT_EQ(shell_quote(""), "''");
}

TEST(TextBuffer, PadsAndEscapes) {
  TextBuffer out;
  out.put_unsigned(7, 3, '0');
  out.put_printable("a\x1b[2J\n");
  EXPECT_EQ(out.view(), "007a\\x1b[2J\\x0a");
}

TEST(TextBuffer, PassesOnOnlyPrintableUtf8) {
  for (const std::string before : {"", "1234567", "123456789012345"}) {
    EXPECT_EQ(plain_text(before + "\u00e9\u20ac\U0001F600~"), before + "\u00e9\u20ac\U0001F600~");
    EXPECT_EQ(plain_text(before + "\xc2\x9b"), before + "\\xc2\\x9b");
    EXPECT_EQ(plain_text(before + "\x9b"), before + "\\x9b");
    EXPECT_EQ(plain_text(before + "\x7f"), before + "\\x7f");
    EXPECT_EQ(plain_text(before + "\xe2\x82"), before + "\\xe2\\x82");
    EXPECT_EQ(plain_text(before + "\xc0\x9b\xed\xa0\x80"), before + "\\xc0\\x9b\\xed\\xa0\\x80");
  }
}

TEST(JsonWriter, PlacesCommasAndEscapesKeys) {
  JsonWriter json;
  json.open('{').member("a", -1).member(std::string("b\""), std::vector<std::string>{"x\n", "\xff"});
  json.key(JsonKey("c\\")).open('[').hex(31).value(std::optional<int>()).value(true).open('{').close('}').close(']');
  EXPECT_EQ(json.close('}').text(), R"({"a":-1,"b\"":["x\n","\ufffd"],"c\\":["0x1f",null,true,{}]})");
}

TEST(JsonWriter, AppendsLinesToItsCallersText) {
  TextBuffer out;
  out.put("> ");
  JsonWriter(out).open('[').break_line().value(1).break_line().value(2).close(']').end_line().value(3);
  EXPECT_EQ(out.view(), "> [\n1,\n2]\n3");
}

}  // namespace
}  // namespace zond
