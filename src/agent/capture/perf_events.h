#pragma once

#include <deque>
#include <vector>

#include "agent/capture/perf_ring.h"
#include "wire/messages.h"

namespace zond::agent {

// Has perf copy a task's user registers and stack at each hit of some events, and report what tasks map and
// how they are renamed.
class PerfEvents {
 public:
  explicit PerfEvents(const wire::Sampling& request);

  // One for each of the request's CPUs.
  std::deque<PerfRing>& rings() { return rings_; }

  // What the rings hold can still be read.
  void stop() { events_.clear(); }

 private:
  void open_ring(const wire::Sampling& request, int cpu);
  void sample(const wire::Sampling& request, const wire::SampledEvent& event, const std::vector<int>& tasks);

  std::deque<PerfRing> rings_;
  std::vector<Fd> events_;
};

}  // namespace zond::agent
