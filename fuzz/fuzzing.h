#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.h"
#include "decode/print/event_printer.h"
#include "decode/print/print_format.h"
#include "recording/recording.h"

namespace zond {

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Prints every event and field. Nothing that is printed may hold an escape character.
class PrintEverything : public EventSink {
 public:
  explicit PrintEverything(const TraceInfo& info) : printer_(info) {}

  void on_event(const Event& event) override {
    text_.clear();
    printer_.put(text_, event);
    put_raw_fields(text_, *event.format, event.data);
    if (text_.view().find('\x1b') != std::string_view::npos) __builtin_trap();
  }

 private:
  EventPrinter printer_;
  TextBuffer text_;
};

// Any input may be refused with an Error. Any other way out is a fault.
inline void read_as_recording(std::string_view bytes) {
  try {
    const auto recording = open_recording(InputFile::from_bytes(bytes, "input"));
    PrintEverything sink(recording->info());
    recording->read(sink);
    if (const auto span = recording->span()) recording->read(sink, {span->from_ns / 2 + span->to_ns / 2, span->to_ns});
  } catch (const Error&) {
    return;
  }
}

}  // namespace zond
