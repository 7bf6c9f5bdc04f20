#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <string>

#include "base/file.h"

namespace zond::agent {

// Closed, with errno set, if the kernel refuses. A task or a CPU of -1 means all.
Fd open_perf_event(perf_event_attr attributes, int task, int cpu);

// The id by which perf_event_open knows an event of tracefs, from its folder there. Throws Error.
uint64_t trace_event_id(const std::string& directory);

// The buffer of a perf event. It exists only while it is open, so there is nothing to undo after a kill.
class PerfRing {
 public:
  // `bytes` is rounded up to a power of two of pages. Throws SystemError.
  PerfRing(Fd event, size_t bytes);
  ~PerfRing();
  PerfRing(const PerfRing&) = delete;
  PerfRing& operator=(const PerfRing&) = delete;

  int descriptor() const { return event_.get(); }

  // Replaces `records` by whole records, of about `limit` bytes at most. Returns whether that was all.
  bool take(std::string& records, size_t limit);

 private:
  Fd event_;
  size_t page_size_;
  size_t size_;
  char* memory_ = nullptr;
};

}  // namespace zond::agent
