#include "decode/print/print_format.h"

#include <gtest/gtest.h>

#include <random>

#include "decode/print/event_printer.h"
#include "recording/dat/dat_format.h"
#include "unit/support/made_up_trace.h"

namespace zond {
namespace {

using namespace std::string_view_literals;

class Printing : public testing::Test {
 protected:
  Printing() {
    info.symbols = KernelSymbols(
        "ffffffff81000000 T first\nffffffff81000000 T _stext\nffffffff81000040 t second\nffffffff81000100 T _etext\n");
    info.strings =
        KernelStrings("0xffffffff82000000 : \"Start\"\n0x10 : \"%c %hd %lld \\\"%s\\\" %ps %pI4 %*d%%\\n\"\n");
    info.constants = {{"MODE_ABS", 0}, {"MODE_REL", 1}};
  }

  // Prints a record with a field of each kind.
  std::string print(std::string_view format, ByteView blob = "") {
    dat::Writer record(info.layout.big_endian);
    record.number<uint64_t>(1).number<uint32_t>(-2).number<uint32_t>(0xfffffffe).number<uint64_t>(0xffffffff81000044);
    record.number<uint8_t>(200)
        .number<uint8_t>(-3)
        .number<uint16_t>(0x1234)
        .bytes("abcd")
        .number<uint16_t>(1)
        .number<uint16_t>(2);
    record.number<uint32_t>(4 << 16 | 44).number<uint32_t>(blob.size() << 16 | 4).bytes("dyn\0"sv).bytes(blob);
    return print_record("test",
                        format_file("e", 1,
                                    {"int i;8;4;1", "unsigned int u;12;4;0", "void * p;16;8;0", "u8 b;24;1;0",
                                     "s8 c;25;1;1", "u16 h;26;2;0", "char name[4];28;4;0", "u16 pair[2];32;4;0",
                                     "__data_loc char[] s;36;4;0", "__rel_loc u8[] blob;40;4;0"},
                                    format),
                        record.content())
        .substr(3);
  }

  std::string print_record(std::string_view system, const std::string& text, ByteView record) {
    const EventFormat format = EventFormat::parse(system, text, info.layout);
    TextBuffer out;
    EventPrinter(info).put(out, {.format = &format, .data = record});
    return std::string(out.view());
  }

  std::string pointee(const std::string& directive, ByteView blob) {
    return print("\"" + directive + "\", __get_rel_dynamic_array(blob)", blob);
  }

  TraceInfo info;
};

TEST_F(Printing, FollowsTheIntegerTypesOfC) {
  for (const bool big_endian : {false, true}) {
    info.layout.big_endian = big_endian;
    EXPECT_EQ(print(R"("%d %u %ld %lu", REC->u, REC->i, (long)REC->i, (unsigned long)REC->u)"),
              "-2 4294967294 -2 4294967294");
    EXPECT_EQ(print(R"("%d %d %d %d", REC->i < 0, REC->i < 0U, REC->i < 0L, REC->u > -1L)"), "1 0 1 1");
    EXPECT_EQ(print(R"("%d %d %d %d", REC->b + REC->b, (u8)(REC->b + REC->b), (s8)REC->b, ~REC->b)"),
              "400 144 -56 -201");
    EXPECT_EQ(print(R"("%d %u %d %d", REC->i >> 1, REC->u >> 1, REC->c / 2, REC->c % 2)"), "-1 2147483647 -1 -1");
    EXPECT_EQ(print(R"("%llx %llx %d", (u64)(REC->u + 3), REC->u + 3ULL, (bool)REC->h)"), "1 100000001 1");
    EXPECT_EQ(print(R"("%d %d %x", 1 + 2 * 3 << 1 | 1, 10 - 3 - 2, __fswab16(REC->h))"), "15 5 3412");
    EXPECT_EQ(print(R"("%lld %d %zu", REC->b ? REC->i : 0U, REC->pair[1], sizeof(REC->pair))"), "4294967294 2 4");
  }
}

TEST_F(Printing, LongHasTheSizeOfTheKernelsOwn) {
  info.layout.long_size = 4;
  EXPECT_EQ(print(R"("%lx %p %d", (unsigned long)REC->i, (void *)REC->h, REC->u == -2L)"), "fffffffe 00001234 1");
}

TEST_F(Printing, PadsAsTheKernelDoes) {
  EXPECT_EQ(
      print(R"("%5d|%-5d|%05d|%+d|%#x|%#06x|%#o|%.3u|%X|%hhu", REC->i, REC->i, REC->i, 1, 0, 42, 8, 7, 171, 257)"),
      "   -2|-2   |-0002|+1|0x0|0x002a|010|007|AB|1");
  EXPECT_EQ(
      print(
          R"("%6s|%-6s|%.2s|%.*s|%*d|%c|100%%", REC->name, __get_str(s), "xyz", 1, "xyz", -3, 1, REC->b ? 'y' : 'n')"),
      "  abcd|dyn   |xy|x|1  |y|100%");
}

TEST_F(Printing, NamesFlagsAndSymbols) {
  EXPECT_EQ(print(R"("%s", __print_flags(REC->h, "|", {0x4, "A"}, {0x30, "B"}, {0x3, "C"}, {0, NULL}, {0x200, "D"}))"),
            "A|B|0x1200");
  EXPECT_EQ(print(R"("%s %s", __print_symbolic(REC->i, {-2, "ENOENT"}), __print_symbolic(REC->b, {1, "x"}))"),
            "ENOENT 0xc8");
  EXPECT_EQ(print(R"("%s", __print_symbolic(REC->pair[0], {MODE_ABS, "ABS"}, {MODE_REL, "REL"}))"), "REL");
  EXPECT_EQ(print(R"("%s", REC->h & 1 ? __print_flags(REC->h, ",", {(( gfp_t)1), "A"}) : "none")"), "none");
  EXPECT_EQ(print(R"("%ps %pS %p %ps", REC->p, REC->p, REC->p, (void *)5)"),
            "second second+0x4/0xc0 ffffffff81000044 0x5");
  EXPECT_EQ(print(R"("%s %s", (char *)0xffffffff82000000, (char *)0)"), "Start (null)");
  EXPECT_EQ(print(R"("%pS", (void *)((unsigned long)(_stext) + REC->b))"), "second+0x88/0xc0");
}

TEST_F(Printing, ShowsBuffersAndAddresses) {
  EXPECT_EQ(print(R"("%s %s", __print_hex(REC->name, 3), __print_hex_str(REC->name + 2, 2))"), "61 62 63 6364");
  EXPECT_EQ(print(R"("%s %u", __print_array(REC->pair, 2, sizeof(u16)), __get_dynamic_array_len(s))"), "{0x1,0x2} 4");
  EXPECT_EQ(print(R"("%s", __get_rel_cpumask(blob))", "\x0f\0\0\0\x01\0\0\0"sv), "00000001,0000000f");
  EXPECT_EQ(pointee("%64pbl", "\x8f\0\0\0\x01\0\0\0"sv), "0-3,7,32");
  EXPECT_EQ(pointee("%pI4", "\x7f\0\0\x01"sv), "127.0.0.1");
  EXPECT_EQ(pointee("%pM", "\x52\x54\0\x12\x34\x56"sv), "52:54:00:12:34:56");
  EXPECT_EQ(pointee("%3phD", "\x01\x02\xff"), "01-02-ff");
  EXPECT_EQ(pointee("%pI6c", "\x20\x01\x0d\xb8\0\0\0\x01\0\0\0\0\0\0\0\x02"sv), "2001:db8:0:1::2");
  EXPECT_EQ(pointee("%pI6c", "\0\0\0\0\0\0\0\0\0\0\xff\xff\x0a\0\0\x01"sv), "::ffff:10.0.0.1");
  EXPECT_EQ(pointee("%pI6c", std::string(16, '\0')), "::");
  EXPECT_EQ(pointee("%pISpc", "\x02\0\0\x50\x0a\0\0\x01"sv), "10.0.0.1:80");
  EXPECT_EQ(pointee("%pISpc", std::string("\x0a\0\x01\xbb"sv) + std::string(19, '\0') + "\x01"), "[::1]:443");
  EXPECT_EQ(pointee("%pU", "0123456789:;<=>?"), "30313233-3435-3637-3839-3a3b3c3d3e3f");
  EXPECT_EQ(pointee("%pUL", "0123456789:;<=>?"), "33323130-3534-3736-3839-3A3B3C3D3E3F");
}

TEST_F(Printing, ReadsWhatMacrosExpandTo) {
  EXPECT_EQ(print(R"("%d", ({ int a = (REC->h); typeof(REC->b) b = (300); a < b ? a : b; }))"), "44");
  EXPECT_EQ(print(R"("%llu", (unsigned long long)(((ktime_t) { .tv64 = (REC)->h }).tv64))"), "4660");
  EXPECT_EQ(print(R"("name="%s", n=%d", REC->name, 1)"), R"(name="abcd", n=1)");
}

TEST_F(Printing, GivesAQuestionMarkRatherThanAWrongValue) {
  EXPECT_EQ(print(R"("page=%p n=%d", (((struct page *)vmemmap_base) + (REC->u)), REC->i)"), "page=? n=-2");
  EXPECT_EQ(print(R"("%lu %s %d", (jiffies - REC->u) / 250, helper(p, REC->i), REC->b ? 1 : jiffies)"), "? ? 1");
  EXPECT_EQ(print(R"("%s %s", REC->p, __print_symbolic(REC->b, {UNKNOWN, "x"}))"), "? ?");
  EXPECT_EQ(
      print(R"("%d %d %s %pI6c %pOF", 1 / (REC->i + 2), REC->pair[2], __print_hex(REC->name, 5), REC->name, REC->p)"),
      "? ? ? ? ?");
  EXPECT_EQ(print_record("test", format_file("e", 1, {"int i;8;4;1"}, R"("%d", REC->i)"), "short"), "e: ?");
}

TEST_F(Printing, FallsBackOnNamesAndValues) {
  const std::string expected =
      "i=-2 u=4294967294 p=0xffffffff81000044 b=200 c=-3 h=4660 name=abcd pair={1,2} s=dyn blob={7}";
  EXPECT_EQ(print(R"("%d", ({ if (REC->i) return; }))", "\x07"), expected);
  EXPECT_EQ(print(R"("%d %d", REC->i)", "\x07"), expected);
  EXPECT_EQ(print("\"%d\", " + std::string(5000, '(') + "1" + std::string(5000, ')'), "\x07"), expected);
}

TEST_F(Printing, KeepsControlCharactersOutOfTheTerminal) {
  EXPECT_EQ(print("\"\x1b%s\", __get_rel_str(blob)", "a long \x1b[2J\nline\x7f"), "\\x1ba long \\x1b[2J\\x0aline\\x7f");
}

TEST_F(Printing, ShowsSystemCallsAsTheKernelDoes) {
  const std::string record = dat::Writer(false).number<uint64_t>(1).number<uint64_t>(3).number<uint64_t>(10).content();
  EXPECT_EQ(
      print_record("syscalls",
                   format_file("sys_enter_close", 1, {"int __syscall_nr;8;4;1", "unsigned int fd;16;8;0"}, "\"\""),
                   record),
      "sys_close(fd: a)");
  EXPECT_EQ(print_record("syscalls", format_file("sys_exit_close", 1, {"long ret;16;8;1"}, "\"\""), record),
            "sys_close -> 0xa");
}

TEST_F(Printing, UnpacksTheArgumentsOfTracePrintk) {
  dat::Writer record(false);
  record.number<uint64_t>(1)
      .number<uint64_t>(0xffffffff81000004)
      .number<uint64_t>(0x10)
      .bytes("x-")
      .number<uint16_t>(-7);
  record.number<uint64_t>(-5'000'000'000).bytes("hi\0-"sv).number<uint64_t>(0xffffffff81000040).string("1.2.3.4");
  record.number<uint32_t>(3).number<uint32_t>(9);
  const std::string format =
      format_file("bprint", 1, {"unsigned long ip;8;8;0", "const char * fmt;16;8;0", "u32 buf[];24;0;0"}, "\"\"");
  EXPECT_EQ(print_record("ftrace", format, record.content()), R"(first: x -7 -5000000000 "hi" second 1.2.3.4   9%)");
  EXPECT_EQ(print_record("ftrace", format, record.content().substr(0, 28)), R"(first: x -7 ? "?" ? ? ?%)");
}

// The C library is the judge where the kernel agrees with it.
TEST(KernelPrintf, FormatsRandomIntegersAsTheCLibraryDoes) {
  std::mt19937_64 random(1);
  const auto one_of = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[random() % choices.size()]);
  };
  for (int i = 0; i < 5000; ++i) {
    const std::string directive =
        one_of({"", "-", "0", "+", " "}) + one_of({"", "3", "18"}) + "ll" + one_of({"d", "u", "x", "X", "o"});
    const unsigned long long value = static_cast<int64_t>(random()) >> random() % 64;
    char expected[64];
    std::snprintf(expected, sizeof expected, ("%" + directive + " %llx").c_str(), value, value);
    std::string_view rest = directive;
    TextBuffer out;
    put_integer(out, take_conversion(rest, 8).value_or(Conversion{}), value);
    out.put(' ');
    out.put_hex(value);
    ASSERT_EQ(out.view(), expected) << directive;
  }
}

}  // namespace
}  // namespace zond
