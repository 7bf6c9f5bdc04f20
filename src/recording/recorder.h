#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>

#include "decode/trace_info.h"
#include "recording/dat/notes.h"
#include "recording/dat/page_packer.h"
#include "recording/replacement_file.h"

namespace zond {

struct RecorderOptions {
  std::string path;
  int version = 7;
  std::string command;  // as typed, for `report --info`
  std::vector<uint32_t> cpus;
  bool has_stacks = false;
  bool is_of_command = false;
  bool holds_what_is_refused = false;  // by a full disk, so that only finish() throws, and can be tried again
};

// Saves all that it is given. The file is a spool from the first event or time on, and a trace.dat after finish().
// Until then, a file that was at the path is untouched.
class Recorder final : public EventSink {
 public:
  // Throws if the path cannot be written. `info` is first read when the trace starts, and may grow after that.
  Recorder(RecorderOptions options, const TraceInfo& info);

  // Saves the formats and symbols now, which would otherwise hold up the first events.
  void prepare();

  // These throw SystemError when the disk is full. What was written until then can be read.
  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override;
  void on_task_change(const TaskChange& change) override;
  void on_task_end(Tid tid) override;
  void on_time(uint64_t ts_ns) override;
  void finish(const TraceTotals& totals);

  // After finish() has failed: whether the file is a spool with all in it, and the same spool for another place.
  bool is_all_at_its_path() const { return spool_ && is_in_place_ && frames_.size() == 0; }
  bool try_copy_to(int fd) const;

  uint64_t event_count() const { return event_count_; }
  uint64_t bytes_written() const { return bytes_written_; }

 private:
  struct Cpu {
    PagePacker packer;
    TaskSpan task;
  };

  void start(uint64_t ts_ns);
  Cpu& cpu(uint32_t number);
  void note_task(Cpu& cpu, const Event& event);
  void save_metadata();
  void save_pages(uint32_t number);
  void save_if_full(uint32_t number);
  void save_everything();
  void write_frames();
  void write_frames_now();
  int spool_fd() const { return spool_ ? spool_->fd() : device_spool_.get(); }

  RecorderOptions options_;
  const TraceInfo& info_;
  std::optional<ReplacementFile> spool_;
  Fd device_;        // the destination, if it is not a regular file
  Fd device_spool_;  // and then the spool
  bool is_prepared_ = false;
  bool has_started_ = false;
  bool is_in_place_ = false;
  bool was_refused_ = false;

  std::deque<Cpu> cpus_;
  size_t chunk_size_ = 0;
  NoteWriter notes_;
  std::unordered_map<Tid, TaskState> noted_tasks_;
  std::array<size_t, 3> saved_sizes_{SIZE_MAX, SIZE_MAX, SIZE_MAX};  // of the formats, symbols and strings
  TextBuffer frames_;

  uint64_t now_ns_ = 0;
  uint64_t saved_until_ns_ = 0;
  uint64_t event_count_ = 0;
  uint64_t oversized_count_ = 0;
  uint64_t bytes_written_ = 0;
};

// Turns the spool that a killed capture left into a trace.dat at `destination`, which may be the spool's own path.
// Returns what was wrong with its end, if anything.
std::string finish_recording(const std::string& path, const std::string& destination, int version);

}  // namespace zond
