#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "analysis/counts/distribution.h"
#include "analysis/latency/event_tap.h"
#include "analysis/latency/report.h"
#include "analysis/task_filter.h"
#include "model/latency_kinds.h"

namespace zond {

// Whose latencies are wanted. The cause of one is often another task, so the events of all of them come in.
struct LatencyScope {
  LatencyKind kind;
  std::vector<Tid> processes;
  std::vector<Tid> threads;
  std::vector<std::string> names;
  std::vector<uint32_t> cpus;
  Tid command = 0;  // with its descendants
};

// "1.25 ms" or "366000 ticks".
std::string describe_latency(uint64_t amount, bool is_in_ticks);

// What all kinds share: the table, the worst case and the choice of tasks.
class LatencyAnalysis : public EventSink {
 public:
  static constexpr size_t kMostRows = 4096;
  static constexpr size_t kMostInProgress = 131072;

  LatencyAnalysis(const TraceInfo& info, const LatencyScope& scope);

  void on_event(const Event& event) final;
  void on_loss(const Loss& loss) final { gap_end_ns_ = std::max(gap_end_ns_, loss.until_ns); }
  void on_task_end(Tid tid) override { family_.erase(tid); }

  // Where the kernel adds the rows up, the only events are those of worst_case.h.
  void add(const Total& total);
  void add_untimed(uint64_t cases) { untimed_ += cases; }

  virtual LatencyReport report() const;
  uint64_t record_count() const { return record_count_; }

 protected:
  struct Tally {
    static constexpr size_t kMostLabels = 64;

    LatencyRow row;
    uint64_t hits = 0;
    Distribution latencies;
    Distribution runs;
    std::map<std::string, uint64_t, std::less<>> labels;

    void count_label(std::string_view label, uint64_t hits = 1);
  };

  // Returns whether the event is one of the kind's own.
  virtual bool take(const Event& event) = 0;
  // The row of a total, with all that it has of that but its hits and their latencies.
  virtual Tally& tally_for(const Total& total) { return tally_of(total.name); }

  const TraceInfo& info() const { return info_; }
  std::string_view kind_name() const { return scope_.kind.name; }
  // A difference of two events' times.
  std::string describe(uint64_t amount) const { return describe_latency(amount, !info_.counts_nanoseconds()); }
  bool is_chosen(Tid tid, uint64_t ts_ns) const;
  bool is_chosen_cpu(uint32_t cpu) const;

  // After a gap, what is in progress may have ended and begun again unseen. An article's next excerpt may be earlier.
  bool is_unbroken_since(uint64_t ts_ns) const { return ts_ns >= gap_end_ns_ && ts_ns <= now_ns_; }

  bool has_room(size_t in_progress);

  // Rows are told apart by their name and `id`. Those past the limit share one.
  Tally& tally_of(std::string_view name, uint64_t id = 0);
  bool is_for_others(const Tally& tally) const { return &tally == &others_; }

  // The story to fill in if this is the worst case so far, else null.
  LatencyStory* as_worst(std::string_view name, uint64_t from_ns, const Event& last);
  LatencyStory* as_worst(LatencyStory story);

  std::string task_name(Tid tid, uint64_t ts_ns) const { return std::string(info_.tasks.name(tid, ts_ns)); }

 private:
  const TraceInfo& info_;
  LatencyScope scope_;
  EventTap fork_;
  TaskFilter task_filter_;
  std::unordered_set<Tid> family_;
  std::map<uint64_t, std::map<std::string, Tally, std::less<>>> tallies_;
  Tally others_;
  size_t row_count_ = 0;
  std::optional<LatencyStory> worst_;
  uint64_t gap_end_ns_ = 0;
  uint64_t now_ns_ = 0;
  uint64_t record_count_ = 0;
  uint64_t untimed_ = 0;
};

// "cat-12", as in a trace.
std::string task_label(std::string_view name, Tid tid);

// The same, or "an interrupt on cat-12" where the flags say so.
std::string actor_label(std::string_view name, Tid tid, uint8_t flags);

}  // namespace zond
