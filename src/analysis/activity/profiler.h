#pragma once

#include "analysis/activity/activity_reader.h"
#include "analysis/activity/profile.h"
#include "analysis/hits/hit.h"

namespace zond {

// The most that the trace can tell. One without samples or waits has only its hits.
ProfileOf recorded_profile(const TraceInfo& info);

// Adds up samples and waits, or a probe's hits, by task and stack.
class Profiler final : private ActivitySink {
 public:
  // Past this many rows, new ones are told apart by the task's name and no longer by its id. No stack is dropped.
  static constexpr size_t kMostRowsWithIds = 65536;

  Profiler(const TraceInfo& info, const ProfileQuestion& asked, std::vector<uint32_t> cpus);

  // Of samples and waits.
  EventSink& sink() { return reader_; }
  uint64_t record_count() const { return reader_.record_count(); }

  void add(const Hit& hit, uint64_t amount);

  ProfileOf of() const { return of_; }

  // Each includes the waits that are not over yet.
  Profile take_interval() { return take(tables_.back()); }
  Profile take_all() { return take(tables_.front()); }

 private:
  struct Table {
    uint64_t from_ns = 0;
    std::map<ProfileKey, ProfileSums> rows;
    std::map<Tid, std::pair<ProfileKey, uint64_t>> unsampled_ns;  // running time that waits for a sample to place it
  };

  void on_stretch(const Stretch& stretch) override;
  void on_sample(const Event& event, uint64_t period, const TaskPlace& place) override;
  void on_task_gone(Tid tid) override;

  bool is_chosen(uint32_t cpu) const;
  ProfileKey key_of(Tid tid, uint64_t ts_ns, TimeState state, const TaskPlace& place);
  void add_to(Table& table, const Stretch& stretch);
  static void add_to(Table& table, ProfileKey key, ProfileSums sums);
  Profile take(Table& table);

  const TraceInfo& info_;
  ProfileOf of_;
  Measure measure_;
  std::vector<uint32_t> cpus_;
  FunctionStacks stacks_;
  ActivityReader reader_;
  std::vector<Table> tables_;  // the whole run's, and the present interval's if there are intervals
};

}  // namespace zond
