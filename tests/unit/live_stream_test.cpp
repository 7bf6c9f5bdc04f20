#include <gmock/gmock.h>

#include "capture/backlog_limit.h"
#include "capture/page_merger.h"
#include "unit/support/made_up_trace.h"
#include "wire/messages.h"

namespace zond {
namespace {

// A page with a `ping` at each time, numbered by that time.
std::string page_of_pings(const TraceInfo& info, const std::vector<uint32_t>& times,
                          std::optional<uint64_t> lost = {}) {
  std::string page;
  wire::Encoder put(page);
  put(uint64_t{times.front()}, uint64_t{20 * times.size()} | (lost ? ring::kEventsLost | ring::kLostCountStored : 0));
  uint32_t last = times.front();
  for (const uint32_t time : times) {
    const auto id = static_cast<uint16_t>(info.formats.find("test", "ping")->id);
    put((time - std::exchange(last, time)) << ring::kTypeBits | 4, id, uint16_t{0}, int32_t{0}, time, uint32_t{0});
  }
  put(lost.value_or(0));
  return page;
}

struct TimesSeen : EventSink {
  void on_event(const Event& event) override { seen += std::to_string(event.ts_ns) + " "; }
  void on_loss(const Loss& loss) override {
    seen += "(" + std::to_string(*loss.count) + " lost until " + std::to_string(loss.until_ns) + ") ";
  }
  std::string seen;
};

TEST(PageMerger, DeliversInTimeOrderAndMarksAGapWhereItBegins) {
  const MadeUpTrace trace;
  TimesSeen sink;
  PageMerger merger(trace.info.formats);
  merger.add_source(0, trace.info.layout, sink);
  merger.add_source(1, trace.info.layout, sink);
  merger.add_page(0, page_of_pings(trace.info, {1, 4, 6}));
  merger.add_page(1, page_of_pings(trace.info, {2, 3}));
  merger.add_page(1, page_of_pings(trace.info, {8, 9}, 7));
  merger.deliver_until(4);
  EXPECT_EQ(sink.seen, "1 2 3 (7 lost until 8) 4 ");
  merger.add_page(0, page_of_pings(trace.info, {7, 10}));
  merger.deliver_until(UINT64_MAX);
  EXPECT_EQ(sink.seen, "1 2 3 (7 lost until 8) 4 6 7 8 9 10 ");
  EXPECT_EQ(merger.undecodable(), 0U);
}

TEST(BacklogLimit, IsSpentByWorkAndNotByOneLongWait) {
  BacklogLimit limit;
  limit.advance(100 * kSecond);
  limit.start(100 * kSecond);
  limit.advance(400 * kSecond);
  EXPECT_FALSE(limit.is_half_spent());
  for (uint64_t tenths = 1; tenths < 30; ++tenths) limit.advance(400 * kSecond + tenths * 100 * kMillisecond);
  EXPECT_TRUE(limit.is_half_spent());
  EXPECT_FALSE(limit.is_spent());
  limit.advance(403 * kSecond);
  EXPECT_TRUE(limit.is_spent());
}

TEST(FormatTable, GivesAUprobeItsTrueContext) {
  const MadeUpTrace trace;
  Event event;
  for (const auto& [recorded, meant] : {std::pair<uint8_t, uint8_t>{0xff, 0}, {0x1f, event_flag::kPreemptResched}}) {
    std::string record;
    wire::Encoder{record}(uint16_t{300}, recorded, uint8_t{0xff}, int32_t{7}, uint32_t{0});
    ASSERT_TRUE(trace.info.formats.decode(record, event));
    EXPECT_EQ(event.flags, meant);
    EXPECT_EQ(event.preempt_count, 0);
  }
}

TEST(PageMerger, CountsAPageThatIsCutShort) {
  const MadeUpTrace trace;
  TimesSeen sink;
  PageMerger merger(trace.info.formats);
  merger.add_source(0, trace.info.layout, sink);
  merger.add_page(0, page_of_pings(trace.info, {1, 2}).substr(0, 45));
  merger.deliver_until(UINT64_MAX);
  EXPECT_EQ(sink.seen, "1 ");
  EXPECT_EQ(merger.undecodable(), 1U);
  EXPECT_THROW(merger.add_page(1, ""), Error);
}

TEST(Wire, AMessageSurvivesArrivingByteByByte) {
  const Step step{
      {Action::Op::append, "dynamic_events", "p:a/b c"}, {{Action::Op::remove_probe, "dynamic_events", "-:a/b"}}, true};
  std::string bytes;
  wire::append_frame(bytes, wire::Apply{{step}});
  wire::FrameReader reader;
  for (const char byte : bytes) {
    ASSERT_FALSE(reader.next());
    reader.feed({&byte, 1});
  }
  const Step received = reader.next()->as<wire::Apply>().steps.at(0);
  EXPECT_EQ(received.apply, step.apply);
  EXPECT_EQ(received.undo, step.undo);
  EXPECT_TRUE(received.is_optional);
}

TEST(Wire, RefusesSizesThatTheBytesDoNotBackUp) {
  const wire::Frame huge_list{static_cast<uint8_t>(wire::Type::answers), "\xff\xff\xff\xff"};
  EXPECT_THROW(huge_list.as<wire::Answers>(), Error);
  wire::FrameReader reader;
  reader.feed("\xff\xff\xff\xff\x01");
  EXPECT_THROW(reader.next(), Error);
}

}  // namespace
}  // namespace zond
