#include "base/ticker.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "base/error.h"
#include "base/units.h"

namespace zond {

Ticker::Ticker(uint64_t interval_ns, std::function<void()> tick) : stop_(::eventfd(0, EFD_CLOEXEC)) {
  if (!stop_) throw SystemError("cannot make an eventfd", errno);
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = 0;
  try {
    thread_ = std::thread([this, interval_ns, tick = std::move(tick)] {
      pollfd stopped{.fd = stop_.get(), .events = POLLIN};
      while (::poll(&stopped, 1, static_cast<int>(interval_ns / kMillisecond)) <= 0) tick();
    });
  } catch (const std::system_error& failure) {
    error = failure.code().value();
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0)
    throw SystemError("cannot start a thread", error, "memory or tasks have run out: see `ulimit -v` and `ulimit -u`");
}

Ticker::~Ticker() {
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
}

}  // namespace zond
