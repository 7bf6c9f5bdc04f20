#pragma once

#include <string>
#include <string_view>

#include "decode/trace_info.h"
#include "recording/recording.h"

namespace zond {

// Notes hold what trace.dat has no place for. Each is a line `kind key=value ...` with %XX escapes, and a reader
// skips kinds and keys that it does not know: see docs/recordings.md.
class NoteWriter {
 public:
  // What is in `info` and has not been noted yet, but for tasks.
  void note_news(const TraceInfo& info);

  void note_capture(std::string_view command, const std::vector<uint32_t>& cpus, bool has_stacks, bool is_of_command);
  void note_start(uint64_t ts_ns);
  void note_task(Tid tid, const TaskState& state);
  void note_task_change(const TaskChange& change);
  void note_task_end(const TaskEnd& end);
  void note_progress(uint64_t ts_ns, const TraceTotals& totals);

  // The lines since the last call.
  std::string take();

 private:
  std::string lines_;
  std::string trace_line_;
  size_t probes_noted_ = 0;
  size_t roots_noted_ = 0;
  size_t own_tasks_noted_ = 0;
  size_t constants_noted_ = 0;
  size_t attachments_noted_ = 0;
};

// Whether apply_notes() needs the symbols.
bool notes_change_symbols(std::string_view notes);

// Call it after the sections are decoded: the task names here replace theirs. Throws Error for a later version.
void apply_notes(std::string_view notes, TraceInfo& info, RecordingFacts& facts);

}  // namespace zond
