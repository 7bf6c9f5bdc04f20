// Options that trace-cmd writes and zond does not.
#include <gmock/gmock.h>

#include "base/strings.h"
#include "base/units.h"
#include "recording/dat/dat_format.h"
#include "recording/dat/last_boot.h"
#include "recording/recorder.h"
#include "unit/support/made_up_trace.h"
#include "write_file.h"

namespace zond {
namespace {

constexpr const char* kThisBoot =
    "ffffffff82000000 T _text\nffffffff82000100 T vfs_read\nffffffff82000200 T vfs_write\nffffffff82004000 B _end\n"
    "ffffffffc0100010 t ovl_open\t[overlay]\nffffffffc0200010 t new_open\t[fresh]\n";

class ForeignOptions : public testing::Test {
 protected:
  // An event on each of two CPUs at 1 s, 2 s and so on to 5 s.
  std::unique_ptr<Recording> open_with(dat::Id id, ByteView content) {
    Recorder recorder({path, 6}, trace.info);
    for (uint32_t n = 0; n < 10; ++n) trace.ping(recorder, (1 + n / 2) * kSecond, n % 2, 7, n);
    recorder.finish({});
    std::string bytes = read_file(path);
    const std::string option = dat::Writer(false).number<uint16_t>(id).sized<uint32_t>(content).content();
    bytes.erase(4096 - option.size(), option.size());
    bytes.insert(bytes.find(dat::kOptionsLabel) + dat::kOptionsLabel.size(), option);
    write_file(path, bytes);
    return open_recording(InputFile::open(path), {.defers_symbols = true});
  }

  static std::string name_at(const TraceInfo& info, uint64_t address) {
    const KernelSymbol* symbol = info.symbols.find(address);
    return symbol != nullptr ? std::string(symbol->name) : "none";
  }

  ScratchFolder folder;
  std::string path = folder.path("trace.dat");
  MadeUpTrace trace;
};

TEST_F(ForeignOptions, AGuestsTimesAreShiftedAsTraceCmdShiftsThem) {
  for (const bool interpolates : {false, true}) {
    dat::Writer shift(false);
    const auto add = [&](std::initializer_list<uint64_t> numbers) {
      for (const uint64_t number : numbers) shift.number<uint64_t>(number);
    };
    shift.number<uint64_t>(99).number<uint32_t>(interpolates).number<uint32_t>(2).number<uint32_t>(3);
    add({1500 * kMillisecond, 3 * kSecond, 4500 * kMillisecond, 10 * kSecond, 10 * kSecond + 700, 10 * kSecond - 50, 4,
         4, 4});
    shift.number<uint32_t>(1);
    add({0, 9500 * kMillisecond, 1});
    add({2, 2, 2, 0});
    const auto recording = open_with(dat::kTimeShift, shift.content());
    const std::vector<std::string> lines = transcript_of(*recording);
    std::string times;
    for (std::string_view line : lines) times += std::string(take_until(line, ' ')) + "\n";
    EXPECT_EQ(times,
              output_of("trace-cmd report -t " + path + R"( 2>&1 | sed -nE 's/.* ([0-9]+)\.([0-9]{9}):.*/\1\2/p')"));
    EXPECT_EQ(lines.at(0), "10500000000 [1] <...>-7 ping: n=1 text=");
    EXPECT_EQ(transcript_of(*recording, {.from_ns = 14400 * kMillisecond}), std::vector(lines.end() - 2, lines.end()));
  }
}

TEST_F(ForeignOptions, ACutTimeShiftIsReported) {
  const auto recording =
      open_with(dat::kTimeShift, dat::Writer(false).number<uint64_t>(99).number<uint64_t>(1ULL << 32).content());
  Transcript transcript(recording->info());
  EXPECT_NE(recording->read(transcript).damage, "");
  EXPECT_EQ(transcript.lines.size(), 10U);
}

TEST_F(ForeignOptions, AddressesOfTheLastBootGetTheirNames) {
  trace.info.symbols = KernelSymbols(kThisBoot);
  trace.info.strings = KernelStrings("0xffffffff82003000 : \"Start\"\n");
  for (const char* option :
       {"boot:ffffffff81000000\t[kernel]\n", "boot:text delta:\t16777216\ndata delta:\t16777216\n"}) {
    const auto recording = open_with(dat::kLastBoot, std::string(option) + '\0');
    EXPECT_EQ(name_at(recording->info(), 0xffffffff81000104), "vfs_read");
    EXPECT_EQ(name_at(recording->info(), 0xffffffff82000104), "none");
    EXPECT_THAT(recording->info().strings.find(0xffffffff81003000), testing::Pointee(std::string("Start")));
  }
}

TEST_F(ForeignOptions, ModulesMoveByThemselvesAndTwoBootsAreNeverConfused) {
  const auto moved = [](bool has_both_boots) {
    TraceInfo info{.symbols = KernelSymbols(kThisBoot)};
    move_to_last_boot("ffffffff81000000\t[kernel]\nffffffffc0200000\toverlay\n",
                      "fresh 4096 0 - Live 0xffffffffc0200000\noverlay 4096 1 - Live 0xffffffffc0100000 (E)\n",
                      has_both_boots, info);
    return info;
  };
  EXPECT_EQ(name_at(moved(false), 0xffffffffc0200014), "ovl_open");
  EXPECT_EQ(name_at(moved(true), 0xffffffffc0200014), "?");
  EXPECT_EQ(name_at(moved(true), 0xffffffff81000204), "vfs_write");
  EXPECT_EQ(name_at(moved(true), 0xffffffff82000204), "vfs_write");
}

}  // namespace
}  // namespace zond
