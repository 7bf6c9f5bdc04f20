#include "analysis/hits/stack_mender.h"

#include <algorithm>

#include "decode/stack_record.h"

namespace zond {
namespace {

// Entries without a return probe, and calls that never return, would pile up.
constexpr size_t kDeepestRecursion = 32;
constexpr size_t kMostTasks = 8192;

}  // namespace

bool StackMender::is_needed() {
  if (!trampoline_) {
    const KernelSymbol* symbol = info_.symbols.find_by_name(kOpaqueTrampoline);
    trampoline_ = symbol != nullptr ? symbol->address : 0;
  }
  return *trampoline_ != 0;
}

uint64_t StackMender::function_at(uint64_t address) const {
  const KernelSymbol* symbol = info_.symbols.find(address);
  return symbol != nullptr ? symbol->address : 0;
}

void StackMender::on_record(const Event& event) {
  const EventKind kind = event.format->kind;
  if (kind == EventKind::kernel_stack) {
    frames_.clear();
    for_each_frame(event, [&](uint64_t address) { frames_.push_back(address); });
  }
  if (kind == EventKind::user_stack || !is_needed()) return;
  if (tasks_.size() > kMostTasks) tasks_.clear();
  Task& task = tasks_[event.task_key() * 4 + static_cast<int64_t>(event.context_level())];
  if (kind == EventKind::kernel_stack) on_stack(task);
  task.entered = 0;
  task.callers_of_returned.reset();
  if (kind == EventKind::return_probe) on_return(event, task);
  if (kind == EventKind::probe) {
    const uint64_t place = event.format->find("__probe_ip")->integer(event.data);
    if (function_at(place) == place) task.entered = place;
  }
}

void StackMender::on_return(const Event& event, Task& task) const {
  const uint64_t caller = event.format->find("__probe_ret_ip")->integer(event.data);
  task.callers_of_returned = {caller};
  const auto calls = task.open.find(event.format->find("__probe_func")->integer(event.data));
  if (calls == task.open.end()) return;
  Frames callers = std::move(calls->second.back());
  calls->second.pop_back();
  if (calls->second.empty()) task.open.erase(calls);
  if (!callers.empty() && callers.front() == caller) task.callers_of_returned = std::move(callers);
}

void StackMender::on_stack(Task& task) {
  const auto cut = std::ranges::find(frames_, *trampoline_, [&](uint64_t frame) { return function_at(frame); });
  if (cut != frames_.end() && task.callers_of_returned) {
    frames_ = *task.callers_of_returned;
  } else if (cut != frames_.end()) {
    frames_.erase(cut, frames_.end());
    const auto calls = frames_.empty() ? task.open.end() : task.open.find(function_at(frames_.back()));
    if (calls != task.open.end())
      frames_.insert(frames_.end(), calls->second.back().begin(), calls->second.back().end());
  }

  const auto entry = std::ranges::find(frames_, task.entered, [&](uint64_t frame) { return function_at(frame); });
  if (task.entered == 0 || entry == frames_.end()) return;
  std::vector<Frames>& calls = task.open[task.entered];
  if (calls.size() == kDeepestRecursion) calls.erase(calls.begin());
  calls.emplace_back(entry + 1, frames_.end());
}

}  // namespace zond
