#include "base/job.h"

#include <sched.h>

#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/strings.h"

namespace zond {

size_t thread_count() {
  static const size_t count = [] {
    constexpr size_t kMostUseful = 8;  // One thread merges the CPUs' events, and it cannot feed more.
    const char* wanted = std::getenv("ZOND_THREADS");
    if (const auto number = parse_number<size_t>(wanted == nullptr ? "" : wanted))
      return std::clamp<size_t>(*number, 1, 64);
    cpu_set_t cores;
    return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::min<size_t>(CPU_COUNT(&cores), kMostUseful)
                                                             : kMostUseful;
  }();
  return count;
}

class JobQueue {
 public:
  static JobQueue& instance() {
    static JobQueue queue;
    return queue;
  }

  void add(Job& job) {
    {
      const std::lock_guard lock(mutex_);
      job.state_ = Job::State::queued;
      queued_.push_back(&job);
    }
    has_work_.notify_one();
  }

  void finish(Job& job, bool is_wanted) {
    std::unique_lock lock(mutex_);
    while (job.state_ != Job::State::idle) {
      if (job.state_ == Job::State::queued && !is_wanted) {
        std::erase(queued_, &job);
        job.state_ = Job::State::idle;
      } else if (job.state_ == Job::State::queued) {
        run(job, lock);
      } else if (is_wanted && !queued_.empty()) {
        run(*queued_.front(), lock);
      } else {
        has_finished_.wait(lock);
      }
    }
  }

 private:
  // The workers block every signal, so that signals keep going to the thread that expects them.
  JobQueue() {
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      for (size_t i = 1; i < thread_count(); ++i) workers_.emplace_back([this] { serve(); });
    } catch (const std::system_error&) {
      // There is no memory for another stack, or no room for another task. Fewer threads do the same work.
    }
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  ~JobQueue() {
    {
      const std::lock_guard lock(mutex_);
      is_closing_ = true;
    }
    has_work_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      has_work_.wait(lock, [this] { return is_closing_ || !queued_.empty(); });
      if (is_closing_) return;
      run(*queued_.front(), lock);
    }
  }

  void run(Job& job, std::unique_lock<std::mutex>& lock) {
    std::erase(queued_, &job);
    job.state_ = Job::State::running;
    lock.unlock();
    try {
      job.work_();
    } catch (...) {
      job.failure_ = std::current_exception();
    }
    lock.lock();
    job.state_ = Job::State::idle;
    has_finished_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_finished_;
  std::deque<Job*> queued_;
  std::vector<std::thread> workers_;
  bool is_closing_ = false;
};

Job::~Job() { JobQueue::instance().finish(*this, false); }

void Job::start() { JobQueue::instance().add(*this); }

void Job::wait() {
  JobQueue::instance().finish(*this, true);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace zond
