#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "decode/print/event_printer.h"
#include "recording/recording.h"

namespace zond {

// The text of a format file. `fields` are "DECLARATION;OFFSET;SIZE;SIGNED".
std::string format_file(std::string_view name, int id, const std::vector<std::string>& fields, std::string_view print);

// A trace with one event, test:ping, whose fields are `u32 n` and a trailing string.
struct MadeUpTrace {
  explicit MadeUpTrace(const PageLayout& layout = {});

  void ping(EventSink& sink, uint64_t ts_ns, uint32_t cpu, Tid tid, uint32_t n, std::string_view text = "") const;

  TraceInfo info;
};

// Describes all that it is given, a line for each: "1000 [0] cat-12 ping: n=1 text=".
class Transcript : public EventSink {
 public:
  explicit Transcript(const TraceInfo& info) : info_(info), printer_(info) {}

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override;
  void on_task_end(Tid tid) override { lines.push_back("end of " + std::to_string(tid)); }

  std::vector<std::string> lines;
  bool shows_fields = false;  // in place of the event's text

 private:
  const TraceInfo& info_;
  EventPrinter printer_;
};

std::unique_ptr<Recording> open_bytes(std::string_view bytes);
std::vector<std::string> transcript_of(const Recording& recording, const TimeRange& range = {});

// A folder that is removed with all in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  std::string path(std::string_view name = "") const { return path_ + "/" + std::string(name); }

 private:
  std::string path_ = "/tmp/zond-test.XXXXXX";
};

// What a shell command prints on stdout. Throws if it fails.
std::string output_of(const std::string& command);

}  // namespace zond
