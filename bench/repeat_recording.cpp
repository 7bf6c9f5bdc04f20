// repeat_recording INPUT TIMES OUTPUT: a trace.dat with the input's events that many times, one after the other.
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
    next.on_event(later);
  }

  EventSink& next;
  uint64_t delay_ns = 0;
};

void repeat(const std::string& input, uint64_t times, const std::string& output) {
  const auto recording = open_recording(InputFile::open(input));
  const TimeRange span = recording->span().value_or(TimeRange{0, 0});
  Recorder recorder({output}, recording->info());
  for (Delayed delayed(recorder); times-- > 0; delayed.delay_ns += span.to_ns - span.from_ns + 1)
    recording->read(delayed);
  recorder.finish({});
}

}  // namespace
}  // namespace zond

int main(int count, char** arguments) {
  try {
    if (count != 4) throw zond::Error("usage: repeat_recording INPUT TIMES OUTPUT");
    zond::repeat(arguments[1], zond::parse_number(arguments[2]).value_or(1), arguments[3]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
