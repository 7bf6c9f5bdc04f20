// Profiles and slow calls, from made-up samples, switches and wake-ups.
#include <gmock/gmock.h>

#include "analysis/activity/profiler.h"
#include "analysis/activity/slow_calls.h"
#include "base/strings.h"
#include "capture/perf/user_stacks.h"
#include "unit/support/made_up_trace.h"

namespace zond {
namespace {

using testing::ElementsAre;

constexpr Tid kServer = 10;
constexpr Tid kFlusher = 11;
constexpr Tid kHog = 12;

class ActivityTrace : public testing::Test {
 protected:
  static constexpr uint64_t kPeriod = 100;

  static ActivityFormats add_formats(TraceInfo& info) {
    const Sampler sampler;
    ActivityFormats::add_to(info, {.sampler = &sampler, .waits = true});
    add_user_stack_format(info);
    info.tasks.set(kServer, {0, "server", kServer});
    info.tasks.set(kFlusher, {0, "flusher", kServer});
    info.tasks.set(kHog, {0, "hog", kHog});
    return ActivityFormats(info.formats);
  }

  void send(uint64_t ts_ns, const OwnRecord& record) {
    Event event{.ts_ns = ts_ns};
    ASSERT_TRUE(trace.info.formats.decode(record.bytes(), event));
    sink->on_event(event);
  }
  // `functions` are innermost first.
  void send_stack(uint64_t ts_ns, Tid tid, std::string_view functions) {
    std::string frames;
    for (const std::string_view function : split_words(functions)) frames += std::string(function) + "+0x1 [app]\n";
    send(ts_ns, OwnRecord().begin(*trace.info.formats.find(kOwnSystem, kUserStackEvent), tid).text(frames));
  }

  void sample(uint64_t ts_ns, Tid tid, std::string_view functions) {
    send_stack(ts_ns, tid, functions);
    send(ts_ns, OwnRecord().begin(*formats.sample, tid).number(kPeriod).addresses({}));
  }
  void leave(uint64_t ts_ns, Tid tid, RunState state, std::string_view functions) {
    send_stack(ts_ns, tid, functions);
    send(ts_ns, OwnRecord().begin(*formats.switch_out, tid).number(uint64_t(state)).addresses({}));
  }
  void find_asleep(uint64_t ts_ns, Tid tid, std::string_view functions) {
    send_stack(ts_ns, tid, functions);
    send(ts_ns, OwnRecord().begin(*formats.found, tid).number(uint64_t(RunState::asleep)).addresses({}));
  }
  void run(uint64_t ts_ns, Tid tid) { send(ts_ns, OwnRecord().begin(*formats.switch_in, tid)); }
  void wake(uint64_t ts_ns, Tid tid, Tid waker) {
    const std::string_view name = trace.info.tasks.name(waker, ts_ns);
    send(ts_ns,
         OwnRecord().begin(*formats.woken, tid).number(uint64_t(WokenBy::task)).number(waker).text(name).addresses({}));
  }

  // "sleep lock handle"
  static std::string described(TimeState state, const TaskPlace& place) {
    return std::string(trim(std::string(name_of(state)) + " " + join(place.user.names(), " ")));
  }

  MadeUpTrace trace;
  ActivityFormats formats = add_formats(trace.info);
  EventSink* sink = nullptr;
};

class Profiles : public ActivityTrace {
 protected:
  void begin(ProfileOf of, uint64_t interval_ns = 0) {
    ProfileQuestion asked;
    asked.of = of;
    asked.interval_ns = interval_ns;
    profiler = std::make_unique<Profiler>(trace.info, asked, std::vector<uint32_t>());
    sink = &profiler->sink();
    sink->on_time(1000);
  }

  static std::vector<std::string> lines(const Profile& profile) {
    return each_of(profile.rows, [](const ProfileRow& row) {
      return std::string(row.comm) + " " + described(row.state, row.place) + " " + std::to_string(row.amount) +
             (row.waker ? " by " + std::string(row.waker.comm) : "");
    });
  }

  void run_sleep_and_run_again() {
    run(1000, kServer);
    sample(1130, kServer, "parse main");
    leave(1150, kServer, RunState::asleep, "lock main");
    wake(1650, kServer, kFlusher);
    run(1720, kServer);
    sample(1800, kServer, "reply main");
  }

  std::unique_ptr<Profiler> profiler;
};

TEST_F(Profiles, ARecursionCountsOnceInItsTotal) {
  begin(ProfileOf::on_cpu);
  sample(1100, kServer, "walk walk main");
  sample(1200, kServer, "walk main");
  sample(1300, kServer, "leaf walk walk main");
  const auto as_text = [](const FunctionRow& row) {
    return row.name + " " + std::to_string(row.self.amount) + " " + std::to_string(row.total.amount);
  };
  EXPECT_THAT(each_of(profiler->take_all().functions(), as_text),
              ElementsAre("walk 200 300", "leaf 100 100", "main 0 300"));
}

TEST_F(Profiles, ASleepEndsAtItsWakingAndTheRestIsAWaitForACpu) {
  begin(ProfileOf::off_cpu);
  run_sleep_and_run_again();
  EXPECT_THAT(lines(profiler->take_all()),
              ElementsAre("server sleep lock main 500 by flusher", "server runqueue lock main 70"));
}

TEST_F(Profiles, WallTimeAddsUpToTheElapsedTime) {
  begin(ProfileOf::wall);
  run_sleep_and_run_again();
  sink->on_time(1830);
  const Profile profile = profiler->take_all();
  EXPECT_THAT(lines(profile),
              ElementsAre("server sleep lock main 500 by flusher", "server cpu parse main 130",
                          "server cpu reply main 100", "server runqueue lock main 70", "server cpu 30"));
  EXPECT_EQ(profile.all.amount, 830U);
}

TEST_F(Profiles, ASleepThroughoutIsSharedOutAmongTheIntervals) {
  begin(ProfileOf::off_cpu, 400);
  find_asleep(1000, kFlusher, "pause main");
  sink->on_time(1400);
  EXPECT_THAT(lines(profiler->take_interval()), ElementsAre("flusher sleep pause main 400"));
  sink->on_time(1700);
  EXPECT_THAT(lines(profiler->take_interval()), ElementsAre("flusher sleep pause main 300"));
  EXPECT_THAT(lines(profiler->take_all()), ElementsAre("flusher sleep pause main 700"));
}

TEST_F(Profiles, AWakingThatOvertakesTheSwitchLeavesNoSleep) {
  begin(ProfileOf::off_cpu);
  run(1000, kServer);
  wake(1090, kServer, kFlusher);
  leave(1100, kServer, RunState::asleep, "lock");
  run(1140, kServer);
  EXPECT_THAT(lines(profiler->take_all()), ElementsAre("server runqueue lock 40"));
}

// A recording has none of the names that a task had before its first event.
TEST_F(Profiles, ATaskBeginsWithItsNameEvenIfNoEarlierOneIsKnown) {
  begin(ProfileOf::wall);
  trace.info.tasks.set(20, {1500, "late", 20});
  sample(1540, 20, "main");
  EXPECT_THAT(lines(profiler->take_all()), ElementsAre("late cpu main 40"));
}

TEST_F(Profiles, ManyThreadsShareRowsAndARareStackStays) {
  begin(ProfileOf::on_cpu);
  constexpr size_t kThreads = Profiler::kMostRowsWithIds + 500;
  for (size_t i = 0; i < kThreads; ++i) sample(1000 + i, static_cast<Tid>(100 + i), "work");
  sample(1000 + kThreads, kServer, "rare");
  const Profile profile = profiler->take_all();
  EXPECT_EQ(profile.rows.size(), Profiler::kMostRowsWithIds + 2);
  EXPECT_EQ(profile.all.hits, kThreads + 1);
  EXPECT_THAT(lines(profile), testing::Contains("server cpu rare 100"));
}

class SlowCauses : public ActivityTrace {
 protected:
  SlowCauses() {
    sink = &histories;
    run(0, kServer);
  }

  void call(SlowCalls& calls, uint64_t from_ns, uint64_t until_ns) {
    histories.on_time(until_ns);
    const Event entry{.ts_ns = from_ns, .tid = kServer};
    const Event exit{.ts_ns = until_ns, .tid = kServer};
    calls.add({&exit, &site, Hit::Phase::exit, &entry, until_ns - from_ns});
  }

  static std::vector<std::string> lines(const std::vector<Cause>& causes) {
    return each_of(causes, [](const Cause& cause) {
      return described(cause.state, cause.place) + " " + std::to_string(cause.slow_ns) +
             (cause.typical_ns ? " against " + std::to_string(*cause.typical_ns) : "");
    });
  }

  TaskHistories histories{trace.info};
  HitSite site{.name = "handle"};
};

TEST_F(SlowCauses, AddUpToTheCallAndTellWhatTheOthersDid) {
  SlowCalls calls(histories, 500);
  sample(150, kServer, "parse handle");
  call(calls, 100, 200);

  run(900, kFlusher);
  sample(1050, kServer, "parse handle");
  leave(1100, kServer, RunState::asleep, "lock handle");
  sample(1500, kFlusher, "write_back");
  wake(1800, kServer, kFlusher);
  leave(1800, kFlusher, RunState::asleep, "idle");
  run(1800, kHog);
  sample(1900, kHog, "spin");
  leave(2000, kHog, RunState::asleep, "idle");
  run(2000, kServer);
  call(calls, 1000, 2020);

  const SlowReport report = calls.reports().at(0);
  EXPECT_EQ(report.slow_hits, 1U);
  EXPECT_EQ(report.slow_avg_ns, 1020U);
  EXPECT_EQ(report.typical_avg_ns, 100U);
  ASSERT_THAT(lines(report.causes), ElementsAre("sleep lock handle 700 against 0", "runqueue 200 against 0",
                                                "cpu parse handle 120 against 100"));
  EXPECT_EQ(report.causes[0].others.at(0).comm, "flusher");
  EXPECT_THAT(lines(report.causes[0].others.at(0).causes), ElementsAre("cpu write_back 700"));
  EXPECT_EQ(report.causes[1].others.at(0).comm, "hog");
  EXPECT_THAT(lines(report.causes[1].others.at(0).causes), ElementsAre("cpu spin 200"));
}

TEST_F(SlowCauses, TheLargestDifferenceComesBeforeTheLargestTime) {
  SlowCalls calls(histories, 1100);
  for (const uint64_t start : {0, 2000}) {
    leave(start, kServer, RunState::asleep, "always");
    wake(start + 1000, kServer, kFlusher);
    run(start + 1000, kServer);
    if (start == 0) call(calls, 0, 1000);
  }
  call(calls, 2000, 3300);
  EXPECT_THAT(lines(calls.reports().at(0).causes), ElementsAre("cpu 300 against 0", "sleep always 1000 against 1000"));
}

TEST_F(SlowCauses, WithoutAThresholdAreThoseOfTheSlowestHundredth) {
  SlowCalls calls(histories, std::nullopt);
  uint64_t now = 0;
  for (uint64_t i = 0; i < 5000; ++i) {
    const uint64_t duration = 1 + i * 7 % 5000;
    call(calls, now, now + duration);
    now += duration;
  }
  const SlowReport report = calls.reports().at(0);
  EXPECT_EQ(report.slow_hits, 50U);
  EXPECT_EQ(report.threshold_ns, 4950U);
  EXPECT_EQ(report.slow_avg_ns, 4975U);
}

TEST_F(SlowCauses, LeaveOutACallAcrossLostEvents) {
  SlowCalls calls(histories, 10);
  calls.on_loss({.until_ns = 150});
  call(calls, 100, 200);
  call(calls, 200, 300);
  EXPECT_EQ(calls.calls_across_gaps(), 1U);
  EXPECT_EQ(calls.reports().at(0).hits, 1U);
}

TEST(History, StaysSmallAndKeepsItsSums) {
  History history;
  constexpr uint64_t kWaits = 200'000;
  for (uint64_t i = 0; i < kWaits; ++i)
    history.add({.state = i % 2 == 0 ? TimeState::sleep : TimeState::runqueue}, i * 100, i * 100 + 30);
  const auto waited = [&](uint64_t from_ns, uint64_t until_ns) {
    double ns = 0;
    history.visit(from_ns, until_ns, [&](const History::Piece& piece) { ns += piece.ns; });
    return ns;
  };
  EXPECT_LT(history.size(), 2000U);
  EXPECT_NEAR(waited(0, kWaits * 100), kWaits * 30, 1);
  EXPECT_NEAR(waited(kWaits * 50, kWaits * 100), kWaits * 15, kWaits * 0.15);
  EXPECT_EQ(waited(kWaits * 100 - 190, kWaits * 100 - 95), 25);
}

}  // namespace
}  // namespace zond
