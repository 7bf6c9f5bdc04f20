#pragma once

#include "analysis/activity/task_histories.h"
#include "analysis/hits/hit.h"

namespace zond {

struct CauseActor;

// Its times are averages for a call.
struct Cause : CauseKey {
  uint64_t slow_ns = 0;
  std::optional<uint64_t> typical_ns;  // not of what others did meanwhile
  std::vector<CauseActor> others;      // the wakers, or those who ran instead; the longest first
};

struct CauseActor : Actor {
  uint64_t slow_ns = 0;
  std::vector<Cause> causes;
};

// It points into the SlowCalls that made it.
struct SlowReport {
  std::string name;
  uint64_t hits = 0;
  uint64_t slow_hits = 0;
  uint64_t threshold_ns = 0;
  std::optional<uint64_t> slow_avg_ns;
  std::optional<uint64_t> typical_avg_ns;
  uint64_t longest_ns = 0;
  std::vector<Cause> causes;  // the largest difference first
};

// Sorts each probe's calls into slow and typical ones, and adds up what the time of each kind went to.
class SlowCalls {
 public:
  // Without a threshold, this many of the slowest are kept apart. The others are added up by their duration, in steps
  // of about 1%, so with a hundred times as many calls the slow ones end at the nearest such step.
  static constexpr size_t kMostKeptApart = 1024;

  SlowCalls(const TaskHistories& histories, std::optional<uint64_t> over_ns)
      : histories_(histories), over_ns_(over_ns) {}

  void add(const Hit& hit);
  void on_loss(const Loss& loss) { gap_end_ns_ = std::max(gap_end_ns_, loss.until_ns); }

  // The probe whose slow calls took longest in all comes first.
  std::vector<SlowReport> reports() const;

  uint64_t unfinished_calls() const { return unfinished_calls_; }
  uint64_t calls_across_gaps() const { return calls_across_gaps_; }

 private:
  struct Group {
    uint64_t calls = 0;
    uint64_t total_ns = 0;
    uint64_t longest_ns = 0;
    Breakdown time;

    void add(const Group& more);
  };
  struct Calls {
    uint64_t count = 0;
    std::multimap<uint64_t, Group> slowest;  // one call each
    std::map<uint64_t, Group> steps;
  };

  uint64_t step_of(uint64_t duration_ns) const;
  Group& group_for(Calls& calls, uint64_t duration_ns) const;
  SlowReport report_on(const std::string& name, const Calls& calls) const;

  const TaskHistories& histories_;
  std::optional<uint64_t> over_ns_;
  std::map<std::string, Calls> by_name_;
  uint64_t gap_end_ns_ = 0;
  uint64_t unfinished_calls_ = 0;
  uint64_t calls_across_gaps_ = 0;
};

}  // namespace zond
