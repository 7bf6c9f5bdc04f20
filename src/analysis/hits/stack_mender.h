#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "decode/trace_info.h"

namespace zond {

// Some kernels end a stack at the first return address that a return probe has replaced. The rest is in the stack that
// was taken at the probed call's entry, so this keeps those.
class StackMender {
 public:
  explicit StackMender(const TraceInfo& info) : info_(info) {}

  // It must see every record, in order.
  void on_record(const Event& event);
  void on_loss() { tasks_.clear(); }

  // Of the last record, if that was a kernel stack; innermost first. Where the rest is not known, it ends before the
  // trampoline.
  const std::vector<uint64_t>& frames() const { return frames_; }

 private:
  using Frames = std::vector<uint64_t>;

  // A task in one context, since an interrupt's records come between a probe's and its stack.
  struct Task {
    uint64_t entered = 0;                          // the function at whose start its last record was made
    std::optional<Frames> callers_of_returned;     // if its last record was a return
    std::map<uint64_t, std::vector<Frames>> open;  // by function, the callers of each call in progress
  };

  bool is_needed();
  uint64_t function_at(uint64_t address) const;
  void on_return(const Event& event, Task& task) const;
  void on_stack(Task& task);

  const TraceInfo& info_;
  std::optional<uint64_t> trampoline_;  // 0 for a kernel that unwinds past it
  std::unordered_map<int64_t, Task> tasks_;
  Frames frames_;
};

}  // namespace zond
