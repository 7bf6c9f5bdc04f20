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

  // As Ctrl-C would. One that then hangs for a minute is killed, and its agent undoes the capture.
  void stop();
  bool is_stopping() const { return stopped_ns_ != 0; }

  // Without `output`, which may be large.
  Outcome status() const;

  // Until it has ended, or the program is interrupted or the time is up, which stop it.
  Outcome wait(uint64_t longest_ns);

 private:
  void run(const std::string& program, std::vector<std::string> arguments);
  void listen(pid_t pid, Fd& output, Fd& errors);

  mutable std::mutex mutex_;
  std::condition_variable ended_;
  Outcome outcome_;
  std::atomic<uint64_t> stopped_ns_ = 0;
  std::thread thread_;
};

}  // namespace zond
