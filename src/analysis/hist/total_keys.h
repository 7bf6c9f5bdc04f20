#pragma once

#include "analysis/hist/hit_keys.h"
#include "model/totals.h"

namespace zond {

// Makes the rows of the kernel's tables into the keys that HitKeys gives the same hits.
class TotalKeys {
 public:
  TotalKeys(const TraceInfo& info, const HistogramSpec& spec) : info_(info), spec_(spec) {}

  // The trace soon forgets a task that has ended, while the kernel's table still has its id.
  void on_task_end(Tid tid);
  // The total holds the hits since that time.
  PackedKey key_of(const Total& total, uint64_t since_ns);
  bool is_signed(const Total& total) {
    return !spec_.of.empty() && total.value_event != nullptr && value_of(spec_.of, total.value_event).is_signed();
  }
  // They count under their task's last name.
  uint64_t hits_of_renamed_tasks() const { return hits_of_renamed_; }

 private:
  struct Thread {
    std::string name;
    Tid process = 0;
    uint64_t renamed_ns = 0;
  };

  Thread thread_of(Tid tid) const;
  const NamedValue& value_of(const std::string& name, const ProbeEvent* event);

  const TraceInfo& info_;
  const HistogramSpec& spec_;
  HeldStack stack_;  // of the last key
  std::map<std::pair<std::string, const ProbeEvent*>, NamedValue> values_;
  std::unordered_map<Tid, Thread> ended_;
  uint64_t hits_of_renamed_ = 0;
};

}  // namespace zond
