#pragma once

#include <functional>
#include <vector>

#include "base/job.h"

namespace zond {

// Has another thread work through the items, a batch at a time and in their order. So what the work comes to does not
// depend on the number of threads. Nothing else may touch what the work does, from add() until the next catch_up().
template <typename Item>
class BatchWorker {
 public:
  explicit BatchWorker(std::function<void(const std::vector<Item>&)> work)
      : work_(std::move(work)), job_([this] { work_(handed_over_); }) {}

  template <typename... Arguments>
  [[gnu::always_inline]] void add(const Arguments&... arguments) {
    if (filling_.size() == kBatchSize) [[unlikely]]
      hand_over();
    filling_.emplace_back(arguments...);
  }

  void catch_up() {
    job_.wait();
    work_(filling_);
    filling_.clear();
  }

 private:
  static constexpr size_t kBatchSize = 8192;

  [[gnu::noinline]] void hand_over() {
    job_.wait();
    handed_over_.swap(filling_);
    filling_.clear();
    job_.start();
  }

  std::vector<Item> filling_;
  alignas(128) std::vector<Item> handed_over_;  // the job's, and so on a cache line of its own
  std::function<void(const std::vector<Item>&)> work_;
  Job job_;
};

}  // namespace zond
