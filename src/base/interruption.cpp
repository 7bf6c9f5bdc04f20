#include "base/interruption.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>

#include "base/units.h"

namespace zond {
namespace {

std::atomic<bool> interrupted = false;
std::atomic<uint64_t> first_signal_ns = 0;
std::atomic<bool> triggered = false;
int wake_fd = -1;
std::atomic<int> last_words_fd = -1;
char last_words[32];
size_t last_words_size = 0;

void on_signal(int number) {
  const int saved_errno = errno;
  const uint64_t now = monotonic_ns();
  // `timeout` and sudo may deliver one request twice, within a moment.
  if (first_signal_ns != 0 && now - first_signal_ns > kSecond) {
    ::signal(number, SIG_DFL);
    ::raise(number);
  }
  if (first_signal_ns == 0) first_signal_ns = now;
  interrupt();
  errno = saved_errno;
}

void handle(int number, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  ::sigaction(number, &action, nullptr);
}

}  // namespace

void catch_interruptions() {
  if (wake_fd >= 0) return;
  wake_fd = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  handle(SIGINT, on_signal);
  handle(SIGTERM, on_signal);
  if (::signal(SIGHUP, SIG_IGN) != SIG_IGN) handle(SIGHUP, on_signal);  // nohup stays in force
  // A handler, because an ignored signal would stay ignored in the user's command.
  handle(SIGPIPE, [](int) {});
}

void catch_trigger_signal() {
  struct sigaction action {};
  action.sa_handler = [](int) { triggered = true; };
  action.sa_flags = SA_RESTART;
  ::sigaction(SIGUSR1, &action, nullptr);
}

bool take_trigger_signal() { return triggered.exchange(false); }

void interrupt() {
  interrupted = true;
  if (wake_fd >= 0) ::eventfd_write(wake_fd, 1);
  const int fd = last_words_fd.exchange(-1);
  [[maybe_unused]] const ssize_t written = fd >= 0 ? ::write(fd, last_words, last_words_size) : 0;
}

void write_when_interrupted(int fd, std::string_view bytes) {
  last_words_fd = -1;
  last_words_size = bytes.copy(last_words, sizeof last_words);
  last_words_fd = fd;
}

bool is_interrupted() { return interrupted; }

int interruption_fd() { return wake_fd; }

int write_unless_stalled(int fd, std::string_view data) {
  while (!data.empty()) {
    pollfd writable{.fd = fd, .events = POLLOUT};
    const bool is_careful = is_interrupted();
    if (is_careful && ::poll(&writable, 1, 2000) == 0) return EPIPE;
    const ssize_t written =
        ::write(fd, data.data(), is_careful ? std::min<size_t>(data.size(), PIPE_BUF) : data.size());
    if (written >= 0) {
      data.remove_prefix(written);
    } else if (errno == EAGAIN) {
      ::poll(&writable, 1, 100);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace zond
