// repeat_recording INPUT TIMES OUTPUT [CPUS]: a trace.dat with the input's events that many times, one after the other.
// With CPUS, they are dealt out to that many CPUs in turn, which is the hardest order to merge.
#include <cstdio>

#include "base/error.h"
#include "base/strings.h"
#include "recording/recorder.h"
#include "recording/recording.h"

namespace zond {
namespace {

struct Delayed : EventSink {
  explicit Delayed(EventSink& sink) : next(sink) {}

  void on_event(const Event& event) override {
    Event later = event;
    later.ts_ns += delay_ns;
    if (cpus != 0) later.cpu = dealt++ % cpus;
    next.on_event(later);
  }

  EventSink& next;
  uint64_t delay_ns = 0;
  uint32_t cpus = 0;
  uint32_t dealt = 0;
};

void repeat(const std::string& input, uint64_t times, const std::string& output, uint32_t cpus) {
  const auto recording = open_recording(InputFile::open(input));
  const TimeRange span = recording->span().value_or(TimeRange{0, 0});
  TraceInfo& info = recording->info();
  info.cpu_count = std::max(info.cpu_count, cpus);
  Recorder recorder({output}, info);
  Delayed delayed(recorder);
  for (delayed.cpus = cpus; times-- > 0; delayed.delay_ns += span.to_ns - span.from_ns + 1) recording->read(delayed);
  recorder.finish({});
}

}  // namespace
}  // namespace zond

int main(int count, char** arguments) {
  try {
    if (count != 4 && count != 5) throw zond::Error("usage: repeat_recording INPUT TIMES OUTPUT [CPUS]");
    const uint32_t cpus = count == 5 ? zond::parse_number<uint32_t>(arguments[4]).value_or(0) : 0;
    zond::repeat(arguments[1], zond::parse_number(arguments[2]).value_or(1), arguments[3], cpus);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
