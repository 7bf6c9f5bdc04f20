#pragma once

#include <poll.h>

#include <memory>
#include <string>
#include <vector>

#include "agent/bpf/objects.h"
#include "agent/capture/perf_events.h"
#include "agent/link/link.h"
#include "wire/messages.h"

namespace zond::agent {

// Raises the limit on open files, which a machine with many CPUs would pass.
void allow_many_files();

// Moves pages from the kernel's per-CPU buffers to the link.
class PagePump {
 public:
  PagePump(const std::vector<wire::PageSource>& sources, const wire::Sampling& sampling, BpfObjects& bpf);

  // Reads a bounded share of every source, then sends a Round. Returns whether any source has more.
  bool run_round(Link& link);

  // The capture has stopped: so does the sampling, and the sources that were held are read.
  void finish();

  // These turn readable when a buffer is filling up.
  const std::vector<pollfd>& descriptors() const { return descriptors_; }

 private:
  struct Source {
    wire::PageSource shape;
    Fd file;
    std::unique_ptr<PerfRing> ring;  // in place of the file
  };

  bool move_pages(uint32_t index, Link& link);
  bool move_samples(PerfRing& ring, uint32_t index, Link& link);

  std::vector<Source> sources_;
  std::unique_ptr<PerfEvents> perf_events_;
  std::string samples_;
  std::vector<pollfd> descriptors_;
  std::string scratch_;
  wire::Pages pages_;
  size_t share_;
};

}  // namespace zond::agent
