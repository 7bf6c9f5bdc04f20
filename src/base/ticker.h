#pragma once

#include <cstdint>
#include <functional>
#include <thread>

#include "base/file.h"

namespace zond {

// Calls a function at intervals, on a thread of its own that takes no signals, until it is destroyed.
class Ticker {
 public:
  Ticker(uint64_t interval_ns, std::function<void()> tick);
  Ticker(const Ticker&) = delete;
  ~Ticker();

 private:
  Fd stop_;
  std::thread thread_;
};

}  // namespace zond
