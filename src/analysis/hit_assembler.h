#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/hit.h"
#include "analysis/sites.h"

namespace zond {

// Turns events into hits: finds each one's site, pairs exits with their entries, and tests conditions.
// Calls are paired by task, so one that sleeps, moves to another CPU, recurses or is interrupted pairs rightly.
class HitAssembler : public EventSink {
 public:
  // With `cpus`, only what happened or began on those.
  HitAssembler(const TraceInfo& info, const std::vector<uint32_t>& cpus, HitSink& sink);

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override;
  void on_task_end(Tid tid) override;
  void on_time(uint64_t ts_ns) override { sink_.on_time(ts_ns); }
  void on_end() override { sink_.on_end(); }

  // The records that belonged to some probe.
  uint64_t record_count() const { return record_count_; }

  // The names and the probes, as typed, that had a hit.
  std::set<std::string> what_was_hit() const;

 private:
  struct OpenCall {
    const Site* site = nullptr;
    Event entry;
    std::string bytes;
    uint64_t frame = 0;
    std::optional<std::string> user_stack;
    bool is_wanted = false;
  };

  // `calls` only grows, so that its strings are reused.
  struct Task {
    std::vector<OpenCall> calls;
    size_t depth = 0;
  };

  Task& task_of(const Event& event);
  Task& caller_of(const Event& event, const Site& site, uint64_t key);
  void on_path_copy(const Event& event);
  static OpenCall& close_call(Task& task, size_t index);
  void on_user_stack(const Event& event);
  std::optional<std::string_view> user_stack_of(const Event& event) const;
  bool is_on_chosen_cpu(const Event& event) const {
    return cpus_.empty() || (event.cpu < cpus_.size() && cpus_[event.cpu]);
  }
  bool passes(const Site& site, const BoundCondition::Subject& subject) const {
    return site.condition == nullptr || site.condition->holds(subject, info_.tasks);
  }
  void on_entry(const Event& event, const Site& site);
  void on_exit(const Event& event, const Site& site);
  void deliver(const Hit& hit);

  const TraceInfo& info_;
  SiteTable sites_;
  HitSink& sink_;
  const EventFormat* path_copy_ = nullptr;
  const EventFormat* user_stack_format_;
  std::string user_stack_;
  std::pair<uint64_t, Tid> user_stack_owner_{0, -1};  // the time and the task of the hit that follows it
  std::vector<bool> cpus_;
  std::unordered_map<int64_t, Task> tasks_;
  std::pair<int64_t, Task*> last_task_{0, nullptr};
  std::vector<const Site*> hit_sites_;  // by index
  uint64_t gap_end_ns_ = 0;
  uint64_t record_count_ = 0;
};

}  // namespace zond
