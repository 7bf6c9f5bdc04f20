#pragma once

#include "capture/page_merger.h"
#include "capture/perf/perf_records.h"
#include "decode/activity_events.h"
#include "decode/own_events.h"
#include "engine/engine.h"
#include "recording/dat/page_packer.h"

namespace zond {

// Adds the formats of Needs::activity, and says which of perf's samples have their user stacks.
void describe_activity(const Activity& activity, TraceInfo& info, Readout& readout);

// Makes ActivityFormats' events of what perf has recorded, and has them merged with the kernel's own.
class ActivityPages {
 public:
  static constexpr uint32_t kIdOfCounters = 0;  // for SampledHits; no tracepoint has it

  // Events come in time order within a lane, and there is one for each of `cpus`.
  ActivityPages(const TraceInfo& info, const std::vector<uint32_t>& cpus, PageMerger& merger, EventSink& sink);

  const ActivityFormats& formats() const { return formats_; }

  // False for a CPU that was idle.
  bool add_sample(size_t lane, uint64_t ts_ns, Tid task, const PerfRecord::Sample& sample);
  // A switch or a wake-up.
  void add_scheduling(size_t lane, const Event& event, std::span<const uint64_t> stack);
  void add_found(size_t lane, uint64_t ts_ns, Tid task, RunState state, std::span<const uint64_t> stack);
  void add_gap(size_t lane, uint64_t until_ns, uint64_t count) { lanes_[lane].packer.add_gap(until_ns, count); }

  // Hands the merger what has been added.
  void flush(size_t lane);

 private:
  struct Lane {
    uint32_t source = 0;
    PagePacker packer;
    uint64_t last_ns = 0;
  };

  void pack(size_t lane, uint64_t ts_ns);

  const TraceInfo& info_;
  ActivityFormats formats_;
  PageMerger& merger_;
  const EventFormat* switch_;
  const EventFormat* birth_;
  std::deque<Lane> lanes_;
  OwnRecord record_;
};

}  // namespace zond
