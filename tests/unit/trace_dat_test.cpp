#include <gmock/gmock.h>

#include <sys/resource.h>
#include <zlib.h>

#include <csignal>
#include <random>

#include "base/strings.h"
#include "base/units.h"
#include "recording/dat/dat_format.h"
#include "recording/dat/dat_sections.h"
#include "recording/recorder.h"
#include "unit/support/made_up_trace.h"
#include "unit/support/test_data.h"
#include "write_file.h"

namespace zond {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Events 0 to count - 1, a microsecond apart from 1 s on, in turn on CPUs 0, 1 and 3.
void ping_in_turn(const MadeUpTrace& trace, EventSink& sink, uint32_t count) {
  for (uint32_t n = 0; n < count; ++n) {
    trace.ping(sink, kSecond + n * kMicrosecond, (1 << n % 3) - 1, 7, n,
               std::string(n % 200, static_cast<char>('a' + n % 23)));
  }
}

class TraceDat : public testing::Test {
 protected:
  std::string record(uint32_t count, int version = 7) {
    Recorder recorder({path, version}, trace.info);
    ping_in_turn(trace, recorder, count);
    recorder.finish({});
    return read_file(path);
  }

  std::vector<std::string> expected(uint32_t count) const {
    Transcript transcript(trace.info);
    ping_in_turn(trace, transcript, count);
    return transcript.lines;
  }

  std::string converted(const std::string& options) {
    output_of("trace-cmd convert -i " + path + " -o " + folder.path("converted") + " " + options + " 2>&1");
    return read_file(folder.path("converted"));
  }

  ScratchFolder folder;
  std::string path = folder.path("trace.dat");
  MadeUpTrace trace;
};

TEST_F(TraceDat, GivesBackWhatWasRecordedInAnyLayout) {
  std::mt19937_64 random(1);
  for (uint32_t round = 0; round < 48; ++round) {
    const uint32_t long_size = round & 1 ? 4 : 8;
    trace = MadeUpTrace({(round & 2) != 0, long_size, 8 + long_size,
                         round % 3 == 0   ? 512U
                         : round % 3 == 1 ? 4096U
                                          : 65536U});
    Recorder recorder({path, round & 4 ? 6 : 7}, trace.info);
    Transcript wanted(trace.info);
    uint64_t ts_ns = 0;
    for (uint32_t n = 0; n < 5 * round; ++n) {
      const uint64_t seed = random();
      const uint32_t cpu = seed % 3;
      ts_ns += 1 + (random() >> (16 + seed % 47));
      for (EventSink* sink : std::initializer_list<EventSink*>{&recorder, &wanted}) {
        trace.ping(*sink, ts_ns, cpu, static_cast<Tid>(seed % 101), n, std::string(seed % 467, 'x'));
        if (seed % 7 == 0) sink->on_loss({cpu, seed % 2 ? std::optional(seed % 1000) : std::nullopt, ts_ns, ts_ns});
      }
    }
    recorder.finish({});
    ASSERT_EQ(transcript_of(*open_bytes(read_file(path))), wanted.lines) << "round " << round;
  }
}

TEST_F(TraceDat, TraceCmdReadsBothVersionsInEveryLayout) {
  for (const PageLayout layout : {PageLayout{}, PageLayout{true, 4, 12, 4096}, PageLayout{true, 8, 16, 65536}}) {
    trace = MadeUpTrace(layout);
    trace.info.tasks.set(7, {.name = "my task"});
    for (const int version : {6, 7}) {
      record(9000, version);
      const std::string report = output_of("trace-cmd report " + path + " 2>&1 | grep -v 'is empty' | tr -s ' '");
      const std::vector<std::string_view> lines = split(report, '\n');
      ASSERT_EQ(lines.size(), 9001U) << report.substr(0, 300);
      EXPECT_EQ(lines[0], "cpus=4");
      EXPECT_EQ(lines[8802], " my task-7 [003] 1.008801: ping: n=8801 text=p");
    }
  }
}

TEST_F(TraceDat, ReadsWhatTraceCmdWrites) {
  record(3000, 6);
  for (const char* options : {"--file-version 6", "--compression none", "--compression zstd"}) {
    EXPECT_EQ(transcript_of(*open_bytes(converted(options))), expected(3000)) << options;
  }
}

TEST_F(TraceDat, FindsTheDataOfACutFileThatHasLostItsListOfCpus) {
  record(9000, 6);
  for (const char* options : {"--compression none", "--compression zstd"}) {
    const std::string bytes = converted(options);
    const auto recording = open_bytes(bytes.substr(0, bytes.size() - 1500));
    Transcript transcript(recording->info());
    EXPECT_THAT(recording->read(transcript).damage, HasSubstr("CPU numbers are inferred"));
    EXPECT_GT(transcript.lines.size(), 8000U) << options;
    EXPECT_EQ(transcript.lines[1], expected(2)[1]);
  }
}

// Debian's trace-cmd has no zlib, so this file is put together here.
TEST_F(TraceDat, ReadsZlib) {
  const auto packed = [](ByteView plain) {
    std::string stored(::compressBound(plain.size()), '\0');
    uLongf size = stored.size();
    ::compress(reinterpret_cast<Bytef*>(stored.data()), &size, reinterpret_cast<const Bytef*>(plain.data()),
               plain.size());
    return dat::Writer(false)
        .number<uint32_t>(size)
        .number<uint32_t>(plain.size())
        .bytes(stored.substr(0, size))
        .content();
  };
  const std::string page = record(1, 6).substr(4096);
  dat::Writer file(false);
  dat::Writer options(false);
  const auto add_section = [&](dat::Id id, const std::string& content) {
    const size_t offset = file.size();
    file.number<uint16_t>(id).number<uint16_t>(dat::kCompressedFlag).number<uint32_t>(0).sized<uint64_t>(content);
    return offset;
  };
  file.bytes(dat::kMagic).string("7").number<uint16_t>(0x0800).number<uint32_t>(4096).string("zlib").string("1");
  const size_t pointer = file.number<uint64_t>(0).size() - 8;
  for (const dat::Id id : dat::kMetadataSections) {
    options.number<uint16_t>(id).number<uint32_t>(8).number<uint64_t>(
        add_section(id, packed(dat::encode_section(id, trace.info))));
  }
  const size_t data = add_section(dat::kBuffer, dat::Writer(false).number<uint32_t>(1).bytes(packed(page)).content());
  dat::Writer buffer(false);
  buffer.number<uint64_t>(data).string("").string("mono").number<uint32_t>(4096).number<uint32_t>(1).number<uint32_t>(
      0);
  buffer.number<uint64_t>(data + dat::kSectionHeaderSize).number<uint64_t>(packed(page).size());
  options.number<uint16_t>(dat::kBuffer)
      .sized<uint32_t>(buffer.content())
      .number<uint16_t>(dat::kDone)
      .sized<uint32_t>(std::string(8, '\0'));
  const uint64_t options_offset = add_section(dat::kOptions, packed(options.content()));
  std::string bytes = file.content();
  store(&bytes[pointer], options_offset);
  EXPECT_EQ(transcript_of(*open_bytes(bytes)), expected(1));
}

TEST_F(TraceDat, SeeksToAnyTime) {
  const std::vector<std::string> all = expected(30'000);
  for (const int version : {6, 7}) {
    const auto recording = open_bytes(record(30'000, version));
    EXPECT_EQ(recording->span().value_or(TimeRange{}).from_ns, kSecond);
    EXPECT_EQ(recording->span().value_or(TimeRange{}).to_ns, kSecond + 29'999 * kMicrosecond);
    for (const uint64_t first : {0, 1, 7001, 15'000, 29'990}) {
      EXPECT_EQ(transcript_of(*recording, {kSecond + first * kMicrosecond, kSecond + (first + 9) * kMicrosecond}),
                std::vector(all.begin() + first, all.begin() + first + 10));
    }
  }
}

TEST_F(TraceDat, SeekingDoesNotReadWhatComesBefore) {
  std::string bytes = record(30'000, 6);
  bytes.replace(2 * 4096 + 8, 2, "\xff\xff");  // the length of CPU 0's second page
  const auto recording = open_bytes(bytes);
  Transcript transcript(recording->info());
  EXPECT_EQ(recording->read(transcript, {.from_ns = kSecond + 29 * kMillisecond}).damage, "");
  EXPECT_EQ(recording->read(transcript).damage, "a page is cut off or corrupt at offset 8192");
}

TEST_F(TraceDat, ACorruptChunkCostsOnlyItsOwnEvents) {
  const std::string whole = record(30'000);
  const size_t second_chunk = whole.find("\x28\xb5\x2f\xfd", 4096 + 20);
  for (const size_t at : {second_chunk + 100, second_chunk - 5}) {  // in its data, and in its size
    std::string bytes = whole;
    bytes[at] ^= 0x55;
    const auto recording = open_bytes(bytes);
    Transcript transcript(recording->info());
    EXPECT_THAT(recording->read(transcript).damage, HasSubstr("corrupt at offset"));
    EXPECT_GT(transcript.lines.size(), 27'000U);
    EXPECT_TRUE(includes(transcript.lines, "[0] lost ?"));
  }
}

TEST_F(TraceDat, SurvivesCutsAndRandomDamage) {
  std::mt19937 random(1);
  for (const std::string& whole : {record(100, 6), record(100, 7), test_data("recordings/spool-1")}) {
    for (int i = 0; i < 200; ++i) {
      std::string bytes = whole;
      const bool is_cut = i % 2 == 0;
      if (is_cut) bytes.resize(random() % bytes.size());
      for (int j = 0; j < 3 && !is_cut; ++j)
        bytes[random() % std::min<size_t>(bytes.size(), 1500)] = static_cast<char>(random());
      try {
        const auto recording = open_bytes(bytes);
        Transcript transcript(recording->info());
        const ReadResult result = recording->read(transcript);
        EXPECT_TRUE(!is_cut || recording->facts().is_spool || contains(result.damage, "at offset")) << bytes.size();
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr("FILE"));
      }
    }
  }
}

TEST_F(TraceDat, RefusesAnAbsurdSizeBeforeAllocating) {
  std::string bytes = record(1, 6);
  store<uint64_t>(&bytes[bytes.find("header_page") + 12], uint64_t{1} << 40);
  EXPECT_THAT([&] { open_bytes(bytes); }, ThrowsMessage<Error>(HasSubstr("1099511627776 bytes are needed")));
}

TEST_F(TraceDat, SkipsUnknownOptionsAndAppliesTimeOffsets) {
  std::string bytes = record(1, 6);
  const size_t options = bytes.find(dat::kOptionsLabel) + dat::kOptionsLabel.size();
  dat::Writer more(false);
  more.number<uint16_t>(999).sized<uint32_t>("future").number<uint16_t>(dat::kOffset).sized<uint32_t>("-5");
  bytes.erase(4096 - more.size(), more.size()).insert(options, more.content());
  EXPECT_THAT(transcript_of(*open_bytes(bytes)), ElementsAre("999999995 [0] <...>-7 ping: n=0 text="));
}

// The fixtures in tests/data/recordings hold this.
void record_a_small_capture(const std::string& path, int version, bool is_finished) {
  MadeUpTrace trace;
  trace.info.probes.push_back(
      {.system = "test", .event = "ping", .typed = "test:ping if text ~ \"5%\n\"", .role = ProbeEvent::Role::exit});
  trace.info.graph_roots = {"vfs_read"};
  trace.info.constants = {{"BELOW", -1}};
  trace.info.symbols = KernelSymbols::from_call_sites("ffffffff81000004 f [mod]\n");
  Recorder recorder({path, version, "zond record test:ping"}, trace.info);
  recorder.on_time(5);
  trace.info.tasks.set(7, {0, "sh", 7});
  trace.ping(recorder, 10, 0, 7, 1);
  trace.info.tasks.set(7, {15, "cat", 7});
  trace.ping(recorder, 20, 1, 7, 2);
  recorder.on_loss({1, 40, 20, 25});
  recorder.on_task_end(7);
  trace.info.tasks.forget(7);
  trace.info.attachments.push_back({"maps", std::string("\0 \n", 3)});
  trace.ping(recorder, 30, 0, 0, 3);
  recorder.on_time(kSecond);
  if (is_finished) recorder.finish({.lost = 41, .missed = 2});
}

void expect_the_small_capture(const std::string& bytes) {
  const auto recording = open_bytes(bytes);
  const TraceInfo& info = recording->info();
  Transcript transcript(info);
  const ReadResult result = recording->read(transcript);
  EXPECT_THAT(transcript.lines, ElementsAre("10 [0] sh-7 ping: n=1 text=", "20 [1] cat-7 ping: n=2 text=",
                                            "[1] lost 40", "end of 7", "30 [0] <idle>-0 ping: n=3 text="));
  EXPECT_EQ(result.damage, "");
  EXPECT_GE(result.totals.lost, 40U);
  EXPECT_EQ(recording->facts().command, "zond record test:ping");
  EXPECT_EQ(info.probes.at(0).typed, "test:ping if text ~ \"5%\n\"");
  EXPECT_EQ(info.probes.at(0).role, ProbeEvent::Role::exit);
  EXPECT_THAT(info.graph_roots, ElementsAre("vfs_read"));
  EXPECT_EQ(info.constants.at("BELOW"), -1);
  EXPECT_EQ(info.attachments.at(0).data, std::string("\0 \n", 3));
  EXPECT_EQ(info.symbols.all().at(0).module, "mod");
  EXPECT_EQ(info.symbols.find(0xffffffff81000005), nullptr);
}

TEST_F(TraceDat, KeepsAllThatACaptureKnew) {
  for (const int version : {6, 7}) {
    record_a_small_capture(path, version, true);
    expect_the_small_capture(read_file(path));
    const auto recording = open_bytes(read_file(path));
    Transcript transcript(recording->info());
    EXPECT_EQ(recording->read(transcript).totals.lost, 41U);
    EXPECT_EQ(recording->read(transcript).totals.missed, 2U);
  }
}

TEST_F(TraceDat, HasNoOptionThatTraceCmdLacksAndSurvivesItsConversion) {
  for (const int version : {6, 7}) {
    record_a_small_capture(path, version, true);
    EXPECT_THAT(output_of("trace-cmd dump --options " + path), testing::Not(HasSubstr("Unknown option")));
    expect_the_small_capture(converted("--compression none"));
  }
}

TEST_F(TraceDat, StillReadsEachFormatThatZondHasWritten) {
  for (const std::string name : {"version-6.dat.gz", "version-7.dat.gz", "notes-in-version-option.dat.gz", "spool-1"}) {
    expect_the_small_capture(test_data("recordings/" + name));
  }
}

TEST_F(TraceDat, AnUnfinishedRecordingIsReadAndFinished) {
  record_a_small_capture(path, 7, false);
  EXPECT_TRUE(open_bytes(read_file(path))->facts().is_spool);
  expect_the_small_capture(read_file(path));
  EXPECT_EQ(finish_recording(path, path, 7), "");
  expect_the_small_capture(read_file(path));
  EXPECT_THAT(output_of("trace-cmd report " + path), HasSubstr("n=3"));
}

TEST_F(TraceDat, AFullDiskKeepsWhatWasWritten) {
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100'000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THAT([&] { record(1'000'000); }, ThrowsMessage<SystemError>(HasSubstr("cannot write " + path)));
  ::setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(finish_recording(path, path, 6), HasSubstr("at offset"));
  EXPECT_EQ(transcript_of(*open_bytes(read_file(path)), {.to_ns = kSecond + 999 * kMicrosecond}), expected(1000));
}

TEST_F(TraceDat, ACaptureThatNeverStartsLeavesTheOldFile) {
  write_file(path, "precious");
  { const Recorder recorder({path}, trace.info); }
  EXPECT_EQ(read_file(path), "precious");
  EXPECT_EQ(output_of("ls -A " + folder.path()), "trace.dat\n");
}

TEST_F(TraceDat, ReadsTheSamplesFromOtherMachines) {
  const std::string samples = source_path("../shared/samples/");
  if (!file_exists(samples)) GTEST_SKIP() << samples << " is not there";
  const std::vector<std::string> printk = transcript_of(*open_bytes(output_of("xz -dc " + samples + "trace.dat.xz")));
  ASSERT_EQ(printk.size(), 525U);
  EXPECT_THAT(printk.back(), testing::EndsWith("cpu_load: cpu: 7 freq: 800000 load: 0"));
  EXPECT_EQ(transcript_of(*open_bytes(output_of("xz -dc " + samples + "trace_idle.dat.xz"))).size(), 43U);
  for (const auto& [name, count] : {std::pair{"common_clk", 8U}, {"failed_to_parse", 11U}, {"filesystem", 69U}}) {
    EXPECT_EQ(transcript_of(*open_recording(InputFile::open(samples + "trace_" + name + ".txt"))).size(), count);
  }
}

}  // namespace
}  // namespace zond
