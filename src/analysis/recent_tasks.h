#pragma once

#include <array>

#include "decode/event.h"

namespace zond {

// What an analysis keeps for the task that last ran on each CPU. It spares most events a search, however their CPUs
// are interleaved.
template <typename Task>
class RecentTasks {
 public:
  // `find` gives a reference, which must hold until the next forget().
  [[gnu::always_inline]] Task& get(const Event& event, const auto& find) {
    Recent& recent = by_cpu_[event.cpu % by_cpu_.size()];
    if (const int64_t key = event.task_key(); recent.key != key || recent.age != age_) [[unlikely]]
      recent = {key, age_, &find(key)};
    return *recent.task;
  }

  void forget() { ++age_; }

 private:
  struct Recent {
    int64_t key = 0;
    uint64_t age = 0;
    Task* task = nullptr;
  };

  std::array<Recent, 256> by_cpu_{};
  uint64_t age_ = 1;
};

}  // namespace zond
