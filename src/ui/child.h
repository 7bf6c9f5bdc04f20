#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/file.h"
#include "model/diagnostic.h"

namespace zond {

// Another zond, with no shell between. It is stopped in good order when this goes away, or when this process dies.
class Child {
 public:
  struct Outcome {
    std::string output;
    std::vector<Diagnostic> diagnostics;
    bool is_cut = false;  // it said more than is kept
    bool has_ended = false;
    bool has_failed = false;

    Diagnostic failure() const;
  };

  Child(std::string program, std::vector<std::string> arguments);
  Child(const Child&) = delete;
  ~Child();

  // As Ctrl-C would. It may then take as long as it needs to save its recording.
  void stop() { is_stopping_ = true; }
  bool is_stopping() const { return is_stopping_; }

  // Stops it, and kills it a minute later. Its agent then undoes the capture.
  void give_up();

  // Without `output`, which may be large.
  Outcome status() const;

  // Until it has ended, or the program is interrupted or the time is up, which give it up.
  Outcome wait(uint64_t longest_ns);

 private:
  void run(const std::string& program, std::vector<std::string> arguments);
  void listen(pid_t pid, Fd& output, Fd& errors);

  mutable std::mutex mutex_;
  std::condition_variable ended_;
  Outcome outcome_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<uint64_t> given_up_ns_ = 0;
  std::thread thread_;
};

}  // namespace zond
