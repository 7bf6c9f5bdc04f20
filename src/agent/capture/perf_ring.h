#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <string>

#include "base/file.h"
#include "wire/recent_stacks.h"

namespace zond::agent {

// Closed, with errno set, if the kernel refuses. A task or a CPU of -1 means all.
Fd open_perf_event(perf_event_attr attributes, int task, int cpu);

// The id by which perf_event_open knows an event of tracefs, from its folder there. Throws Error.
uint64_t trace_event_id(const std::string& directory);

// The buffer of a perf event. It exists only while it is open, so there is nothing to undo after a kill.
class PerfRing {
 public:
  // `bytes` is rounded up to a power of two of pages. Throws SystemError.
  // Samples that end in room for a user stack of `stack_bytes` are given as wire::RecentStacks says.
  PerfRing(Fd event, size_t bytes, size_t stack_bytes = 0);
  ~PerfRing();
  PerfRing(const PerfRing&) = delete;
  PerfRing& operator=(const PerfRing&) = delete;

  int descriptor() const { return event_.get(); }

  // Replaces `records` by whole records, of about `limit` bytes at most. Returns whether that was all.
  bool take(std::string& records, size_t limit);

  // The kernel tells of a loss with the next record, and after the end there is none. This has take() tell of one.
  void note_loss_if_full();

 private:
  perf_event_mmap_page& control() const { return *reinterpret_cast<perf_event_mmap_page*>(memory_); }
  uint64_t word_at(uint64_t position) const;
  void append(std::string& records, uint64_t position, size_t length) const;
  void append_record(std::string& records, uint64_t position, perf_event_header header);

  Fd event_;
  size_t page_size_;
  size_t size_;
  size_t stack_bytes_;
  wire::RecentStacks recent_stacks_;
  std::string wrapped_stack_;
  char* memory_ = nullptr;
  uint64_t untold_loss_ns_ = 0;
};

}  // namespace zond::agent
