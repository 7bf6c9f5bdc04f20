#pragma once

#include <cstddef>
#include <exception>
#include <functional>

namespace zond {

// How many threads share the work: one for each core that this process may use, or $ZOND_THREADS.
size_t thread_count();

// Work that another thread may take. Whoever waits for it does it itself if nobody has, so one thread is enough.
class Job {
 public:
  explicit Job(std::function<void()> work) : work_(std::move(work)) {}
  Job(const Job&) = delete;
  ~Job();  // drops the work if it has not begun, else waits for it

  // It can be started again after wait().
  void start();

  // Throws what the work threw. Returns at once if the job was not started.
  void wait();

 private:
  friend class JobQueue;
  enum class State { idle, queued, running };

  std::function<void()> work_;
  std::exception_ptr failure_;
  State state_ = State::idle;
};

}  // namespace zond
