#pragma once

#include <deque>
#include <vector>

#include "agent/capture/perf_ring.h"
#include "wire/sampling.h"

namespace zond::agent {

// Has perf take samples, and report what tasks map and how they are renamed.
class PerfEvents {
 public:
  explicit PerfEvents(const wire::Sampling& request);

  std::deque<PerfRing>& rings() { return rings_; }

  // What the rings hold can still be read.
  void stop();

 private:
  void open_ring(const wire::Sampling& request, int cpu, bool is_second);
  void sample(const wire::Sampling& request, const wire::SampledEvent& event, const std::vector<int>& tasks);

  std::deque<PerfRing> rings_;
  std::vector<Fd> events_;
};

}  // namespace zond::agent
