#include "agent/link.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace zond::agent {

Link::Link(int input, int output) : input_(input), output_(output) {
  set_nonblocking(input_);
  set_nonblocking(output_);
  // Blocked and not ignored, so that the user's command inherits the dispositions that the user had.
  sigset_t handled;
  ::sigemptyset(&handled);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD, SIGPIPE, SIGTTOU}) ::sigaddset(&handled, number);
  ::sigprocmask(SIG_BLOCK, &handled, nullptr);
  signals_ = Fd(::signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC));
}

void Link::flush() {
  while (backlog() > 0 && !is_closed_) {
    const ssize_t written = ::write(output_, unsent_.data() + sent_, backlog());
    if (written < 0 && errno == EAGAIN) break;
    if (written < 0) is_closed_ = true;
    if (written > 0) sent_ += written;
  }
  if (sent_ < backlog()) return;
  unsent_.erase(0, sent_);
  sent_ = 0;
  // The kernel's symbols pass through here once, and must not stay resident.
  if (unsent_.empty() && unsent_.capacity() > 4 * kMebibyte) unsent_.shrink_to_fit();
}

void Link::read_signals() {
  signalfd_siginfo signal{};
  while (::read(signals_.get(), &signal, sizeof signal) > 0) {
    const auto number = static_cast<int>(signal.ssi_signo);
    if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT) is_told_to_quit_ = true;
  }
}

void Link::wait(int64_t timeout_ns, const std::vector<pollfd>& others) {
  polled_ = {{.fd = input_, .events = POLLIN},
             {.fd = signals_.get(), .events = POLLIN},
             {.fd = backlog() > 0 ? output_ : -1, .events = POLLOUT}};
  polled_.insert(polled_.end(), others.begin(), others.end());
  const timespec timeout{static_cast<time_t>(timeout_ns / int64_t{kSecond}),
                         static_cast<long>(timeout_ns % int64_t{kSecond})};
  if (::ppoll(polled_.data(), polled_.size(), timeout_ns < 0 ? nullptr : &timeout, nullptr) <= 0) return;

  if (polled_[0].revents != 0 && !received_.feed_from(input_)) is_closed_ = true;
  if (polled_[1].revents != 0) read_signals();
  if (polled_[2].revents != 0) flush();
}

}  // namespace zond::agent
