#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "base/job.h"
#include "output/output.h"

namespace zond {

// Turns batches into text on all cores, and writes the texts in the order of the batches. So the bytes do not depend
// on the number of threads, and only a few batches are ever held. A Batch needs empty() and clear().
template <typename Batch>
class ParallelText {
 public:
  using Print = std::function<void(const Batch&, TextBuffer&)>;

  // Each Print is used by one thread at a time, so it may keep caches.
  ParallelText(Output& output, std::function<Print()> make_print)
      : output_(output), make_print_(std::move(make_print)) {
    for (size_t i = 0; i < 2 * thread_count() + 1; ++i) slots_.emplace_back(*this);
  }

  Batch& batch() { return slots_[filling_].batch; }

  void submit() {
    slots_[filling_].job.start();
    filling_ = (filling_ + 1) % slots_.size();
    write(slots_[filling_]);
  }

  // Writes all that was added so far.
  void drain() {
    for (size_t i = 1; i < slots_.size(); ++i) write(slots_[(filling_ + i) % slots_.size()]);
    Slot& last = slots_[filling_];
    if (last.batch.empty()) return;
    print(last);
    write(last);
  }

 private:
  // Different threads write to neighbouring slots all the time, so they must not share a cache line.
  struct alignas(128) Slot {
    explicit Slot(ParallelText& owner) : job([this, &owner] { owner.print(*this); }) {}

    Batch batch;
    TextBuffer text;
    Job job;
  };

  void print(Slot& slot) {
    std::unique_lock lock(mutex_);
    if (idle_prints_.empty()) idle_prints_.push_back(make_print_());
    Print print = std::move(idle_prints_.back());
    idle_prints_.pop_back();
    lock.unlock();
    print(slot.batch, slot.text);
    lock.lock();
    idle_prints_.push_back(std::move(print));
  }

  void write(Slot& slot) {
    slot.job.wait();
    slot.batch.clear();
    if (slot.text.size() != 0) output_.write(slot.text.view());
    slot.text.clear();
  }

  Output& output_;
  std::function<Print()> make_print_;
  std::mutex mutex_;
  std::vector<Print> idle_prints_;
  std::deque<Slot> slots_;  // last, so that the jobs end first
  size_t filling_ = 0;
};

}  // namespace zond
