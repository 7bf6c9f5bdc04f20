#include <gmock/gmock.h>

#include "analysis/hist/histogram.h"
#include "analysis/latency/kinds.h"
#include "analysis/why/error_origins.h"
#include "base/error.h"
#include "base/strings.h"
#include "engine/tracefs/hist/hist_file.h"
#include "output/histogram_writer.h"
#include "probe/watchpoint.h"
#include "unit/support/made_up_trace.h"

namespace zond {
namespace {

std::string hist_file_of(const std::string& entries, int count, int dropped = 0) {
  return "# event histogram\n#\n# trigger info: hist:keys=a [paused]\n#\n\n" + entries +
         "\nTotals:\n    Hits: 9\n    Entries: " + std::to_string(count) + "\n    Dropped: " + std::to_string(dropped) +
         "\n";
}

TEST(HistFile, ReadsEveryFormOfKeyAndIsNotFooledByAName) {
  std::string name = "\n } hitcount: 7";
  name.resize(50, ' ');
  const std::string text =
      hist_file_of("{ c: " + name + ", ret:         -2, n: ~ 2^7  } hitcount:          3  n:        300\n" +
                       "{ c: " + std::string(60, 'x') + ", ret: 5, n: ~ 100-199 } hitcount: 6  n: 900\n",
                   2, 4);
  const HistFile file = HistFile::parse(text, {true, false, false});
  ASSERT_EQ(file.entries.size(), 2U);
  EXPECT_EQ(file.entries[0].texts[0], name);
  EXPECT_THAT(file.entries[0].numbers, testing::ElementsAre(uint64_t{0} - 2, 7));
  EXPECT_EQ(file.entries[0].hits, 3U);
  EXPECT_EQ(file.entries[1].texts[0].size(), 60U);
  EXPECT_THAT(file.entries[1].numbers, testing::ElementsAre(5, 100));
  EXPECT_EQ(file.entries[1].sum, 900U);
  EXPECT_EQ(file.dropped, 4U);
  for (size_t size = 0; size + 3 < text.size(); ++size)
    EXPECT_THROW(HistFile::parse(text.substr(0, size), {true, false, false}), Error) << size;
  EXPECT_THROW(HistFile::parse(hist_file_of("{ a: 1 } hitcount: 1\n", 2), {false}), Error);
}

TEST(HistFile, JoinsTheTablesOfAnEvent) {
  const std::string text = hist_file_of("{ n: ~ 2^0  } hitcount: 3  n: 3\n", 1, 4) + "\n\n" +
                           hist_file_of("{ n: ~ 0-9223372036854775807 } hitcount: 6  n: 0\n", 1, 1);
  const HistFile file = HistFile::parse(text, {false});
  ASSERT_EQ(file.entries.size(), 2U);
  EXPECT_TRUE(file.entries[0].has_exponent);
  EXPECT_FALSE(file.entries[1].has_exponent);
  EXPECT_NE(file.entries[0].key_text, file.entries[1].key_text);
  EXPECT_EQ(file.dropped, 5U);
}

TEST(Histogram, PrintsTheGapsAndTheNegativeValues) {
  const HistogramSpec spec{.keys = {"comm"}, .of = "ret"};
  HistogramTable table(spec);
  PackedKey key;
  key.add_text("a\033b");
  for (const int64_t value : {-2, 0, 1, 8, 8, 8, 8}) table.add_value(key, value, true);
  table.add_bucket(key, 64, true, 1, static_cast<uint64_t>(-4));
  Output output(-1, Format::text);
  HistogramWriter(output, spec, false).write(table.result({}));
  std::vector<std::string> lines;
  for (const std::string_view line : split(output.text().view(), '\n')) lines.emplace_back(trim(line));
  EXPECT_THAT(lines, testing::ElementsAre("comm=a\\x1bb  8 hits  avg 3  p50 ~0  p90 ~8  p99 ~8", "ret  Hit",
                                          "< 0    2  " + std::string(20, '#'), "0 .. 1    2  " + std::string(20, '#'),
                                          "2    0", "3 .. 4    0", "5 .. 8    4  " + std::string(40, '#')));
}

TEST(Histogram, StaysWithinItsCellsAndCountsWhatItDrops) {
  const HistogramSpec spec{.keys = {"n"}, .most_cells = 128};
  HistogramTable table(spec);
  PackedKey key;
  for (uint64_t i = 0; i < 20'000; ++i) {
    key.clear();
    key.add_number(KeyValue::Kind::number, i % 10'000);
    table.add_value(key, 0, false);
  }
  const Histogram histogram = table.result({});
  EXPECT_EQ(histogram.rows.size(), 128U);
  EXPECT_EQ(histogram.dropped, 20'000U - 2 * 128);
}

TEST(Watchpoint, IsTakenApart) {
  const auto watch = Watchpoint::of(Probe::parse("watch:./bin/app:ns::table+0x10/2:rw if value > 1"));
  ASSERT_TRUE(watch);
  EXPECT_EQ(std::tuple(watch->binary, watch->variable, watch->offset, watch->size, watch->sees_reads),
            std::tuple("./bin/app", "ns::table", 16U, 2U, true));
  EXPECT_EQ(Watchpoint::of(Probe::parse("watch:0xff00/8"))->address, 0xff00U);
  EXPECT_EQ(Watchpoint::of(Probe::parse("watch:jiffies+4"))->offset, 4U);
  EXPECT_FALSE(Watchpoint::of(Probe::parse("watchdog:watchdog_ping")));
  for (const char* bad :
       {"watch:", "watch:x/3", "watch:x/", "watch:x:r", "watch:x%return", "watch:0xg", "watch:a:0x10", "watch:x+y/4"})
    EXPECT_THROW(Watchpoint::of(Probe::parse(bad)), UsageError) << bad;
}

// Each line is "NAME {" or "} NAME RESULT".
std::vector<ErrorOrigin> origins_in(const std::vector<std::string>& calls, const ErrorOrigins::CanFail& can_fail) {
  MadeUpTrace trace;
  TraceInfo& info = trace.info;
  const auto add = [&](const char* name, int id) {
    const std::string text = format_file(
        name, id,
        {"unsigned long func;8;8;0", "unsigned long retval;16;8;0", "u64 calltime;24;8;0", "u64 rettime;32;8;0"},
        "\"\"");
    return &info.formats.add(EventFormat::parse("ftrace", text, info.layout));
  };
  const EventFormat* entry = add("funcgraph_entry", 11);
  const EventFormat* exit = add("funcgraph_exit", 10);
  info.symbols = KernelSymbols(
      "1000 t root\n2000 t lookup\n3000 t check\n4000 t release\n5000 t inner\n6000 t kprobe_ftrace_handler\n");
  info.probes = {{.system = "ftrace", .event = "funcgraph_entry", .name = "root", .typed = "root"}};
  // "-2" is an int, and "-2p" an error pointer.
  const auto result_of = [](std::string_view text) -> uint64_t {
    const int value = parse_number<int>(text.substr(0, text.find('p'))).value_or(0);
    return text.ends_with('p') ? static_cast<uint64_t>(value) : static_cast<uint32_t>(value);
  };
  ErrorOrigins origins(info, can_fail);
  for (const std::string& line : calls) {
    const std::vector<std::string_view> words = split_words(line);
    const bool is_exit = words[0] == "}";
    const uint64_t record[5] = {0, info.symbols.find_by_name(words[is_exit ? 1 : 0])->address,
                                is_exit ? result_of(words[2]) : 0};
    origins.on_event({1, is_exit ? exit : entry, {reinterpret_cast<const char*>(record), sizeof record}, 0, 7});
  }
  return origins.origins();
}

TEST(ErrorOrigins, BlamesNeitherHandledErrorsNorVoidFunctions) {
  const auto typed = [](std::string_view name, std::string_view) { return std::optional(name != "release"); };
  const auto untyped = [](std::string_view, std::string_view) { return std::optional<bool>(); };
  const std::vector<std::string> echo = {"root {",      "lookup {",    "} lookup -10", "check {",       "inner {",
                                         "} inner -22", "} check -22", "release {",    "} release -22", "} root -22"};
  for (const bool has_types : {true, false}) {
    const auto origins = has_types ? origins_in(echo, typed) : origins_in(echo, untyped);
    ASSERT_EQ(origins.size(), 1U);
    EXPECT_EQ(origins[0].function, "inner");
    EXPECT_THAT(origins[0].chain, testing::ElementsAre("check", "root"));
    EXPECT_EQ(origins[0].is_certain, has_types);
  }
  EXPECT_EQ(
      origins_in({"root {", "release {", "inner {", "} inner -2", "} release -2", "} root -2"}, typed).at(0).function,
      "root");
  EXPECT_EQ(
      origins_in({"root {", "lookup {", "} lookup -2", "lookup {", "} lookup 0", "} root -2"}, typed).at(0).function,
      "root");
  const std::vector<std::string> narrowed = {"root {",  "lookup {",   "} lookup -2p",
                                             "check {", "} check -2", "} root -2"};
  EXPECT_EQ(origins_in(narrowed, untyped).at(0).function, "lookup");
  EXPECT_TRUE(origins_in({"root {", "lookup {", "} lookup -2", "} root 0"}, typed).empty());
}

TEST(ErrorOrigins, DoesNotBlameAProbedFunctionThatWasHandedTheError) {
  const auto typed = [](std::string_view name, std::string_view) { return std::optional(!name.ends_with("handler")); };
  const std::vector<std::string> calls = {
      "root {",     "lookup {", "} lookup -2p", "check {", "kprobe_ftrace_handler {", "} kprobe_ftrace_handler 0",
      "} check -2", "} root -2"};
  EXPECT_EQ(origins_in(calls, typed).at(0).function, "lookup");
}

TEST(Latency, NeverPairsAcrossAGapAndBoundsItsRows) {
  MadeUpTrace trace;
  TraceInfo& info = trace.info;
  const auto add = [&](const char* name, int id, const char* field) {
    return &info.formats.add(EventFormat::parse("raw_syscalls", format_file(name, id, {field}, "\"\""), info.layout));
  };
  const EventFormat* enter = add("sys_enter", 21, "long id;8;8;1");
  const EventFormat* exit = add("sys_exit", 22, "long ret;8;8;1");
  const auto analysis = make_syscall_latency(info, {});
  const auto send = [&](const EventFormat* format, uint64_t ts_ns, int64_t value) {
    const int64_t record[] = {0, value};
    analysis->on_event({ts_ns, format, {reinterpret_cast<const char*>(record), sizeof record}, 0, 7});
  };
  send(enter, 10, 0);
  analysis->on_loss({0, 5, 10, 900});
  send(exit, 1000, 0);
  EXPECT_TRUE(analysis->report().rows.empty());

  for (int64_t number = 0; number < 5000; ++number) {
    send(enter, 2000 + 100 * number, number);
    send(exit, 2000 + 100 * number + (number == 4999 ? 90 : 10), -1);
  }
  const LatencyReport report = analysis->report();
  EXPECT_EQ(report.rows.size(), LatencyAnalysis::kMostRows + 1);
  EXPECT_EQ(report.rows[0].name, "(others)");
  EXPECT_EQ(report.rows[0].hits, 5000 - LatencyAnalysis::kMostRows);
  EXPECT_EQ(report.worst->name, "syscall_4999");
}

}  // namespace
}  // namespace zond
