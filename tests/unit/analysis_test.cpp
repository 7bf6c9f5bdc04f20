#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <numeric>

#include "analysis/calls/call_tree_builder.h"
#include "analysis/counts/counts.h"
#include "analysis/counts/graph_call_counter.h"
#include "analysis/hits/hit_assembler.h"
#include "analysis/hits/stack_joiner.h"
#include "analysis/rate_watch.h"
#include "base/error.h"
#include "base/strings.h"
#include "decode/function_profile.h"
#include "output/graph_writer.h"
#include "output/hits/hit_writer.h"
#include "unit/support/made_up_trace.h"

extern "C" [[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*, size_t),
                                                                       void (*)(const volatile void*));

namespace zond {
namespace {

// Every event here is a row of 64-bit words. The probe `f` has an entry with a value `n`, and an exit with `ret`.
class Analysis : public testing::Test {
 protected:
  static constexpr uint64_t kF = 0x1000;
  static constexpr uint64_t kG = 0x2000;
  static constexpr uint64_t kH = 0x3000;

  Analysis() {
    info.symbols = KernelSymbols("1000 T f\n2000 T g\n3000 T h\n4000 T _etext\n");
    info.tasks.set(1, {.name = "one"});
    info.tasks.set(2, {.name = "two"});
    add_format("ftrace", "funcgraph_entry", {"func"});
    add_format("ftrace", "funcgraph_exit", {"func", "calltime", "rettime"});
    add_format("ftrace", "kernel_stack", {"size", "caller[8]"});
    add_format("ours", "entry", {"__probe_ip", "n"});
    add_format("ours", "exit", {"__probe_func", "__probe_ret_ip", "ret"});
  }

  void add_format(const char* system, const char* name, const std::vector<std::string>& words) {
    std::vector<std::string> fields;
    for (const std::string& word : words) {
      const char* size = word.ends_with(']') ? ";64;1" : ";8;1";
      fields.push_back("long " + word + ";" + std::to_string(8 + 8 * fields.size()) + size);
    }
    const int id = static_cast<int>(info.formats.all().size()) + 1;
    info.formats.add(EventFormat::parse(system, format_file(name, id, fields, "\"\""), info.layout));
  }

  void probe_pair(const std::string& condition) {
    info.probes = {
        {.system = "ours",
         .event = "entry",
         .name = "f",
         .condition = condition,
         .role = ProbeEvent::Role::entry,
         .is_silent = true},
        {.system = "ours", .event = "exit", .name = "f", .condition = condition, .role = ProbeEvent::Role::exit}};
  }

  void send(EventSink& sink, uint32_t id, uint64_t ts_ns, std::initializer_list<uint64_t> words) const {
    uint64_t record[8] = {};
    std::copy(words.begin(), words.end(), record + 1);
    sink.on_event({ts_ns,
                   info.formats.find(id),
                   {reinterpret_cast<const char*>(record), 8 * (words.size() + 1)},
                   cpu,
                   tid,
                   flags});
  }
  void enter(EventSink& sink, uint64_t ts_ns, uint64_t function) const { send(sink, 1, ts_ns, {function}); }
  void leave(EventSink& sink, uint64_t ts_ns, uint64_t function, uint64_t since) const {
    send(sink, 2, ts_ns, {function, since, ts_ns});
  }
  void stack(EventSink& sink, uint64_t ts_ns, uint64_t caller) const { send(sink, 3, ts_ns, {2, kF, caller}); }
  void call(EventSink& sink, uint64_t ts_ns, uint64_t n) const { send(sink, 4, ts_ns, {kF, n}); }
  void give(EventSink& sink, uint64_t ts_ns, uint64_t ret) const { send(sink, 5, ts_ns, {kF, kG + 4, ret}); }

  // What follows each line's prefix.
  std::vector<std::string> texts() {
    std::vector<std::string> lines;
    for (const std::string_view line : split(output.text().view(), '\n')) {
      lines.emplace_back(contains(line, ") ") ? line.substr(line.find(") ") + 2) : line);
    }
    return lines;
  }

  TraceInfo info;
  Output output{-1, Format::text};
  uint32_t cpu = 0;
  Tid tid = 1;
  uint8_t flags = 0;
};

TEST_F(Analysis, PairsRecursiveCallsByTaskAcrossCpus) {
  probe_pair("");
  HitWriter writer(output, info);
  HitAssembler hits(info, {}, writer);
  call(hits, 1000, 1);
  call(hits, 2000, 2);
  tid = 2;
  call(hits, 2500, 9);
  tid = 1, cpu = 1;
  give(hits, 3000, 20);
  give(hits, 7000, 10);
  EXPECT_THAT(texts(), testing::ElementsAre("n=2 ret=20 duration=1.000us", "n=1 ret=10 duration=6.000us"));
}

TEST_F(Analysis, TellsEachCpusIdleTaskApart) {
  probe_pair("");
  HitWriter writer(output, info);
  HitAssembler hits(info, {}, writer);
  tid = 0;
  call(hits, 1000, 1);
  cpu = 1;
  call(hits, 2000, 2);
  cpu = 0;
  give(hits, 4000, 0);
  EXPECT_THAT(texts(), testing::ElementsAre("n=1 ret=0 duration=3.000us"));
}

TEST_F(Analysis, NeverPairsAcrossAGap) {
  probe_pair("");
  HitWriter writer(output, info);
  HitAssembler hits(info, {}, writer);
  call(hits, 1000, 1);
  hits.on_loss({.cpu = 1, .count = 2, .from_ns = 1500, .until_ns = 5000});
  give(hits, 2000, 0);
  call(hits, 3000, 2);
  give(hits, 6000, 0);
  call(hits, 7000, 3);
  give(hits, 8000, 0);
  EXPECT_THAT(texts(), testing::ElementsAre("CPU:1 [LOST 2 EVENTS]", "n=? ret=0 duration=?", "n=? ret=0 duration=?",
                                            "n=3 ret=0 duration=1.000us"));
}

TEST_F(Analysis, TestsAConditionOnEntryExitAndDurationTogether) {
  probe_pair("n & 1 && ret < 0 && duration > 1us && comm ~ \"o*\"");
  HitWriter writer(output, info);
  HitAssembler hits(info, {}, writer);
  for (const auto& [n, ret, duration] : {std::tuple{2, -1, 5000}, {1, 0, 5000}, {1, -1, 1000}, {3, -2, 1001}}) {
    call(hits, 1000, n);
    give(hits, 1000 + duration, ret);
  }
  EXPECT_THAT(texts(), testing::ElementsAre("n=3 ret=-2 duration=1.001us"));

  probe_pair("n == \"text\"");
  EXPECT_THROW(HitAssembler(info, {}, writer), UsageError);
}

TEST_F(Analysis, FindsACallThatHasNotReturnedByItsAge) {
  probe_pair("duration > 2us");
  HitWriter writer(output, info);
  HitAssembler hits(info, {}, writer);
  call(hits, 1000, 1);
  tid = 2;
  call(hits, 2000, 2);
  hits.on_task_change({TaskChange::Kind::exit, 5000, 2, 2});
  tid = 1;
  call(hits, 8000, 3);
  hits.on_time(9000);
  hits.on_end();
  EXPECT_THAT(texts(),
              testing::ElementsAre(testing::EndsWith("f: n=2 ret=? duration=? unfinished=exited open=3.000us"),
                                   testing::EndsWith("f: n=1 ret=? duration=? unfinished=running open=8.000us")));
}

TEST_F(Analysis, TakesNoCallForUnfinishedWhoseExitMayBeLost) {
  probe_pair("");
  HitWriter writer(output, info);
  HitAssembler hits(info, {}, writer);
  call(hits, 1000, 1);
  hits.on_loss({.from_ns = 1000, .until_ns = 5000});
  hits.on_end();
  EXPECT_THAT(texts().back(), testing::EndsWith("f: n=1 ret=? duration=?"));
}

TEST_F(Analysis, PairsAProgramsCallsByFrameAndReturnAddress) {
  add_format("ours", "begins", {"__probe_ip", "n", kCallKeyField, kReturnAddressField});
  add_format("ours", "ends", {"__probe_ip", "ret", kCallKeyField, kReturnAddressField});
  probe_pair("");
  for (ProbeEvent& probe : info.probes) {
    const bool is_entry = probe.role == ProbeEvent::Role::entry;
    probe.event = is_entry ? "begins" : "ends";
    probe.pairing = ProbeEvent::Pairing::by_frame;
  }
  info.tasks.set(1, {.name = "one", .process = 1});
  info.tasks.set(2, {.name = "two", .process = 1});
  struct Sink : HitSink {
    void on_hit(const Hit& hit) override {
      if (hit.phase == Hit::Phase::exit) durations.push_back(hit.duration_ns);
    }
    std::vector<std::optional<uint64_t>> durations;
  } sink;
  HitAssembler hits(info, {}, sink);
  send(hits, 6, 100, {kF, 1, 0x8000, 0x11});
  send(hits, 6, 200, {kF, 2, 0x9000, 0x22});
  send(hits, 7, 300, {kG, 0, 0x8000, 0x33});  // of another function's call
  tid = 2;
  send(hits, 7, 400, {kG, 0, 0x8000, 0x11});  // on another thread, and before the later call's
  send(hits, 6, 500, {kF, 3, 0x9000, 0x22});  // The frame is used again.
  send(hits, 7, 900, {kG, 0, 0x9000, 0x22});
  EXPECT_THAT(sink.durations, testing::ElementsAre(300, std::nullopt, 400));
}

TEST_F(Analysis, GivesAStackToItsOwnHitWhenAnInterruptComesBetween) {
  HitWriter writer(output, info);
  StackJoiner joiner(info, writer);
  HitAssembler hits(info, {}, joiner);
  call(hits, 1000, 1);
  flags = event_flag::kHardirq;
  call(hits, 1100, 2);
  stack(hits, 1200, kH);
  flags = 0;
  stack(hits, 1300, kG);
  hits.on_end();
  const auto heading = testing::EndsWith("<stack trace>");
  EXPECT_THAT(texts(), testing::ElementsAre("n=1", heading, " => f", " => g", "n=2", heading, " => f", " => h"));
}

TEST_F(Analysis, PrintsTheKernelsGraphLayout) {
  info.probes = {{.system = "ftrace", .event = "funcgraph_entry", .name = "g"}};
  GraphWriter writer(output, info, {});
  CallTreeBuilder builder(info, {}, writer);
  enter(builder, 0, kF);
  enter(builder, 1000, kG);
  enter(builder, 2000, kH);
  leave(builder, 2250, kH, 2000);
  leave(builder, 12'346'000, kG, 1000);
  leave(builder, 13'000'000, kF, 0);
  enter(builder, 14'000'000, kG);
  builder.on_loss({.count = 4});
  leave(builder, 15'000'000, kG, 14'500'000);
  builder.on_end();
  EXPECT_EQ(output.text().view(),
            "# CPU  DURATION                  FUNCTION CALLS\n"
            "# one-1\n"
            " 0)               |  g() {\n"
            " 0)   0.250 us    |    h();\n"
            " 0) * 12345.00 us |  }\n"
            " 0)               |  g() {\n"
            " 0)               |  } /* g is cut short by lost events */\n"
            "CPU:0 [LOST 4 EVENTS]\n");
}

TEST_F(Analysis, ATreeTooLargeToHoldPrintsTheSameInPieces) {
  const auto print = [&](size_t most_calls_held) {
    output.text().clear();
    GraphWriter writer(output, info, {});
    CallTreeBuilder builder(info, {.most_calls_held = most_calls_held}, writer);
    enter(builder, 0, kF);
    for (uint64_t ts = 100; ts < 5000; ts += 100) {
      enter(builder, ts, kG);
      leave(builder, ts + 50, kG, ts);
    }
    const size_t printed_before_the_end = output.text().size();
    leave(builder, 6000, kF, 0);
    return std::pair(std::string(output.text().view()), printed_before_the_end);
  };
  const auto whole = print(1000);
  const auto in_pieces = print(8);
  EXPECT_EQ(in_pieces.first, whole.first);
  EXPECT_EQ(whole.second, 0U);
  EXPECT_GT(in_pieces.second, 0U);
}

class CountingSink : public HitSink {
 public:
  void on_hit(const Hit& hit) override { counts.add(hit); }

  std::vector<std::string> rows() const {
    return each_of(counts.rows(), [](const CountRow& row) {
      return fmt::format("{} on {}: {} hits, {} timed, {} ns, {} self", row.name, *row.cpu, row.hits,
                         row.durations.count, row.durations.total, row.self_ns.value_or(0));
    });
  }

  Counts counts{true};
};

// The records come in any order, so exits lack entries and entries exits, among tasks that move, exec and end.
TEST_F(Analysis, CountsAGraphsCallsAsTheirHitsWould) {
  EXPECT_TRUE(rc::check([&] {
    info.probes.clear();
    if (*rc::gen::arbitrary<bool>()) info.probes = {{.system = "ftrace", .event = "funcgraph_entry", .name = "[fg]"}};
    CountingSink slow;
    CountingSink quick;
    HitAssembler assembler(info, {}, slow);
    HitAssembler of_other_events(info, {}, quick);
    BatchWorker<CountedHit> calls([&](const std::vector<CountedHit>& hits) { quick.counts.add(hits); });
    RC_ASSERT(GraphCallCounter::can_count(info, of_other_events));
    GraphCallCounter counter(info, of_other_events, calls);
    const auto any = [](unsigned count) { return *rc::gen::resize(100, rc::gen::inRange(0U, count)); };
    for (uint64_t now = 1000, end = now + 100 * any(300); now < end; now += 100) {
      cpu = any(2);
      tid = static_cast<Tid>(any(3));
      const uint64_t function = kF + 0x1000 * any(3);
      const unsigned step = any(40);
      const uint64_t since = now - any(1000);
      for (EventSink* sink : std::initializer_list<EventSink*>{&assembler, &counter}) {
        if (step == 0) sink->on_task_end(1);
        if (step == 1) sink->on_task_change({TaskChange::Kind::exit, now, 2, 2});
        if (step == 2) sink->on_task_change({TaskChange::Kind::exec, now, 1, 2});
        if (step == 3) sink->on_loss({.cpu = cpu, .until_ns = now});
        if (step == 4) call(*sink, now, 7);
        if (step > 4) step % 2 == 0 ? enter(*sink, now, function) : leave(*sink, now, function, since);
      }
    }
    assembler.on_end();
    counter.on_end();
    calls.catch_up();
    RC_ASSERT(quick.rows() == slow.rows());
    RC_ASSERT(counter.record_count() + of_other_events.record_count() == assembler.record_count());
  }));
}

TEST_F(Analysis, LeavesAGraphToHitsWhereConditionsOrOtherCallsHaveASay) {
  CountingSink sink;
  const auto can_count = [&] {
    HitAssembler assembler(info, {}, sink);
    return GraphCallCounter::can_count(info, assembler);
  };
  info.probes = {{.system = "ftrace", .event = "funcgraph_entry", .name = "f", .condition = "duration > 1ms"}};
  EXPECT_FALSE(can_count());
  probe_pair("");
  EXPECT_FALSE(can_count());
}

TEST(BatchWorker, WorksThroughAllItemsInTheirOrder) {
  std::vector<int> expected(100'000);
  std::iota(expected.begin(), expected.end(), 0);
  std::vector<int> seen;
  BatchWorker<int> worker([&](const std::vector<int>& items) { seen.insert(seen.end(), items.begin(), items.end()); });
  for (const int item : expected) worker.add(item);
  worker.catch_up();
  EXPECT_EQ(seen, expected);
}

TEST_F(Analysis, AllocatesNothingForAnEvent) {
  if (&__sanitizer_install_malloc_and_free_hooks == nullptr)
    GTEST_SKIP() << "it counts allocations through a sanitizer";
  static size_t allocations = 0;
  ASSERT_NE(__sanitizer_install_malloc_and_free_hooks(
                [](const volatile void*, size_t) { __atomic_add_fetch(&allocations, 1, __ATOMIC_RELAXED); },
                [](const volatile void*) {}),
            0);
  probe_pair("n > 0");
  HitWriter writer(output, info);
  StackJoiner joiner(info, writer);
  HitAssembler hits(info, {}, joiner);
  size_t after_warming_up = 0;
  for (uint64_t i = 0; i < 1000; ++i) {
    if (i == 10) after_warming_up = allocations;
    output.text().clear();
    call(hits, 10 * i, 1);
    give(hits, 10 * i + 5, 0);
    stack(hits, 10 * i + 6, kG);
  }
  const size_t at_the_end = allocations;
  EXPECT_EQ(writer.written(), 1000U);
  EXPECT_EQ(at_the_end, after_warming_up);
}

TEST_F(Analysis, ReportsADistortingRateOnceWithTheHottestProbe) {
  struct : EventSink {
    void on_event(const Event& /*event*/) override {}
  } nowhere;
  std::vector<std::string> reports;
  RateWatch watch(
      info,
      [&](uint64_t rate, const std::string& hottest) {
        reports.push_back(std::to_string(rate / 1000) + "k " + hottest);
      },
      nowhere);
  uint64_t ts_ns = 1000;
  for (int i = 0; i < 25'000; ++i) enter(watch, ts_ns += 25'000, kF);
  EXPECT_THAT(reports, testing::IsEmpty()) << "40,000 a second";
  for (int i = 0; i < 60'000; ++i) enter(watch, ts_ns += 5'000, i % 10 == 0 ? kH : kG);
  EXPECT_THAT(reports, testing::ElementsAre("200k g"));
}

TEST(Distribution, AgreesWithTheSortedSample) {
  const auto value = rc::gen::apply([](uint32_t digits, uint8_t shift) { return uint64_t{digits} >> shift % 32; },
                                    rc::gen::arbitrary<uint32_t>(), rc::gen::arbitrary<uint8_t>());
  EXPECT_TRUE(rc::check([&] {
    auto sample = *rc::gen::nonEmpty(rc::gen::container<std::vector<uint64_t>>(value));
    Distribution halves[2];
    for (size_t i = 0; i < sample.size(); ++i) halves[i % 2].add(sample[i]);
    halves[0].merge(halves[1]);
    std::sort(sample.begin(), sample.end());
    for (const unsigned percent : {50, 99}) {
      const auto exact = static_cast<double>(sample[(sample.size() * percent + 99) / 100 - 1]);
      RC_ASSERT(std::abs(halves[0].percentile(percent) - exact) <= exact * 0.008);
    }
    const double mean = std::accumulate(sample.begin(), sample.end(), 0.0) / sample.size();
    double squares = 0;
    for (const uint64_t number : sample) squares += (number - mean) * (number - mean);
    RC_ASSERT(std::abs(halves[0].moments().squared_deviations - squares) <= squares * 1e-6 + 1e-6);
  }));
}

TEST(FunctionProfile, PoolsTheVarianceOfTwoCpus) {
  FunctionProfile profile;  // 1 and 3 us on one CPU, 5 and 7 on the other
  EXPECT_FALSE(profile.add_line(0, "  Function     Hit    Time            Avg             s^2"));
  EXPECT_TRUE(
      profile.add_line(0, "  a_name_that_the_kernel_has_cut    2    4.000 us        2.000 us        2.000 us    "));
  EXPECT_TRUE(
      profile.add_line(1, "  a_name_that_the_kernel_has_cut    2    12.000 us       6.000 us        2.000 us    "));
  Counts counts(false);
  for (const Total& total : profile.totals({"a_name_that_the_kernel_has_cut_short"})) counts.add(total);
  const CountRow row = counts.rows().at(0);
  EXPECT_EQ(row.name, "a_name_that_the_kernel_has_cut_short");
  EXPECT_EQ(row.hits, 4U);
  EXPECT_EQ(row.avg_ns, 4000U);
  EXPECT_NEAR(*row.variance_ns2, 20e6 / 3, 1);
}

TEST(RecordWriter, KeepsTextAsText) {
  const auto written = [](Format format) {
    Output output(-1, format);
    RecordWriter(output, "row", {"a", "b", "c", "d"})
        .begin()
        .text("=1+\"x\"\n")
        .number(-5)
        .omit()
        .text("\xff\xc3\xa9")
        .end();
    return std::string(output.text().view());
  };
  EXPECT_EQ(written(Format::json), "{\"type\":\"row\",\"a\":\"=1+\\\"x\\\"\\n\",\"b\":-5,\"d\":\"\\ufffd\xc3\xa9\"}\n");
  EXPECT_EQ(written(Format::csv), "a,b,c,d\n\"'=1+\"\"x\"\"\n\",-5,,\\xff\xc3\xa9\n");
}

}  // namespace
}  // namespace zond
