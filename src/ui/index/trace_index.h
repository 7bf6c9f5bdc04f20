#pragma once

#include <atomic>
#include <mutex>

#include "analysis/calls/flame.h"
#include "run/recorded_source.h"
#include "ui/index/hit_statistics.h"
#include "ui/index/hit_store.h"
#include "ui/index/index_memory.h"
#include "ui/index/lanes.h"

namespace zond {

// How far the making of an index has come, and a way to give it up.
struct IndexProgress {
  std::atomic<uint64_t> events = 0;
  std::atomic<bool> is_cancelled = false;
};

// All that the page's views need of a recording, made in one pass. After that, several threads may read it.
class TraceIndex final : private TraceSink {
 public:
  static constexpr uint64_t kMostEvents = 40'000'000;

  // A search goes on over several requests, so that each is quick.
  struct Search {
    std::mutex mutex;
    std::string text;
    std::vector<uint32_t> matches;
    size_t searched = 0;
  };

  TraceIndex(std::unique_ptr<Recording> recording, const GraphOptions& options, IndexProgress& progress,
             uint64_t most_events = kMostEvents);

  RecordedSource source;
  const TraceInfo& info;
  uint64_t event_count = 0;
  TimeRange span{UINT64_MAX, 0};
  TraceTotals totals;
  uint64_t gaps = 0;
  std::string damage;
  bool is_cut_short = false;  // at the most events
  bool has_off_cpu = false;

  std::vector<CountRow> summed_counts;
  std::vector<CountRow> cpu_counts;
  HitStatistics statistics;
  IndexMemory memory;  // of the next two
  HitStore hits;
  Lanes lanes;
  Flame flame;
  std::vector<uint32_t> path_ids;  // of the flame's nodes, the same in every index of a growing recording
  mutable Search search;

 private:
  void read(IndexProgress& progress, uint64_t most_events);
  void name_paths();
  void on_hit(const Hit& hit) override;
  void on_tree(const CallTree& tree) override;
  void on_profile(const Profile& profile) override { flame_builder_.add(profile); }
  void on_context_switch(const Event& event) override { timeline_.on_context_switch(event); }
  void on_loss(const Loss& loss) override;
  void on_end() override { timeline_.on_end(); }

  uint64_t lost_ = 0;
  FlameBuilder flame_builder_;
  Timeline timeline_;
  TraceWalk walk_;
};

}  // namespace zond
