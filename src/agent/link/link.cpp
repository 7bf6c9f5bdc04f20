#include "agent/link/link.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "agent/link/lz4.h"
#include "wire/link_messages.h"

namespace zond::agent {
namespace {

// Even a fast link takes a moment for a burst. One that takes longer than this is the bottleneck, for a while.
constexpr uint64_t kLongestBurst = 20 * kMillisecond;
constexpr uint64_t kCongestionMemory = 2 * kSecond;
constexpr size_t kSmallestToCompress = 512;

// Past this, the command waits, as it would for a slow terminal. Pages stop sooner, so that they cannot starve it.
constexpr size_t kLargestBacklogToRelay = 1536 * kKibibyte;

}  // namespace

Link::Link(int input, int output, Kind kind) : input_(input), output_(output) {
  set_nonblocking(input_);
  set_nonblocking(output_);
  // Blocked and not ignored, so that the user's command inherits the dispositions that the user had.
  sigset_t handled;
  ::sigemptyset(&handled);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD, SIGPIPE, SIGTTOU}) ::sigaddset(&handled, number);
  ::sigprocmask(SIG_BLOCK, &handled, nullptr);
  signals_ = Fd(::signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC));
  if (kind == Kind::local) return;
  heart_ = std::make_unique<Ticker>(wire::kHeartbeatInterval, [this] {
    const std::lock_guard lock(sending_);
    wire::append_frame(unsent_, wire::Heartbeat{});
    flush();
  });
}

size_t Link::backlog() const {
  const std::lock_guard lock(sending_);
  return unsent_.size() - sent_;
}

void Link::compress_if_it_pays(size_t frame_start) {
  const auto type = load<uint8_t>(&unsent_[frame_start + wire::kFrameHeaderSize - 1]);
  const ByteView payload = ByteView(unsent_).substr(frame_start + wire::kFrameHeaderSize);
  if (!is_remote() || payload.size() < kSmallestToCompress) return;
  // Compressing pages takes time from the machine that is being measured.
  if (wire::Frame{type}.is<wire::Pages>() && monotonic_ns() > congested_until_ns_) return;
  compress_lz4(payload, block_);
  if (block_.size() >= payload.size()) return;
  const wire::Compressed compressed{type, static_cast<uint32_t>(payload.size()), block_};
  unsent_.resize(frame_start);
  wire::append_frame(unsent_, compressed);
}

void Link::flush() {
  while (sent_ < unsent_.size() && !cannot_send_) {
    const ssize_t written = ::write(output_, unsent_.data() + sent_, unsent_.size() - sent_);
    if (written < 0 && errno == EAGAIN) break;
    if (written < 0) cannot_send_ = true;
    if (written > 0) sent_ += written;
  }
  if (cannot_send_) sent_ = unsent_.size();

  if (backlog_since_ns_ != 0 && monotonic_ns() - backlog_since_ns_ > kLongestBurst)
    congested_until_ns_ = monotonic_ns() + kCongestionMemory;
  if (sent_ == unsent_.size()) {
    backlog_since_ns_ = 0;
  } else if (backlog_since_ns_ == 0) {
    backlog_since_ns_ = monotonic_ns();
  }

  if (sent_ < unsent_.size() - sent_) return;
  unsent_.erase(0, sent_);
  sent_ = 0;
}

std::optional<wire::Frame> Link::receive() {
  for (;;) {
    const auto frame = received_.next();
    if (!frame || !frame->is<wire::Heartbeat>()) return frame;
  }
}

void Link::read_signals() {
  signalfd_siginfo signal{};
  while (::read(signals_.get(), &signal, sizeof signal) > 0) {
    const auto number = static_cast<int>(signal.ssi_signo);
    if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT) is_told_to_quit_ = true;
  }
}

void Link::relay(Fd output, Fd errors) {
  relayed_[0] = std::move(output);
  relayed_[1] = std::move(errors);
  for (const Fd& pipe : relayed_) set_nonblocking(pipe.get());
}

void Link::relay_once(bool is_stderr) {
  const std::string bytes = relayed_[is_stderr ? 1 : 0].read_some();
  if (!bytes.empty()) send(wire::CommandOutput{is_stderr, bytes});
}

void Link::relay_the_rest() {
  relay_once(false);
  relay_once(true);
}

void Link::wait(int64_t timeout_ns, const std::vector<pollfd>& others) {
  const size_t unsent = backlog();
  const bool can_relay = unsent < kLargestBacklogToRelay;
  polled_ = {{.fd = input_, .events = POLLIN},
             {.fd = signals_.get(), .events = POLLIN},
             {.fd = unsent > 0 ? output_ : -1, .events = POLLOUT},
             {.fd = can_relay ? relayed_[0].get() : -1, .events = POLLIN},
             {.fd = can_relay ? relayed_[1].get() : -1, .events = POLLIN}};
  polled_.insert(polled_.end(), others.begin(), others.end());
  if (is_remote()) {
    const auto patience = std::max<int64_t>(last_heard_ns_ + wire::kLongestSilence - monotonic_ns(), 0);
    timeout_ns = timeout_ns < 0 ? patience : std::min(timeout_ns, patience);
  }
  const timespec timeout{static_cast<time_t>(timeout_ns / int64_t{kSecond}),
                         static_cast<long>(timeout_ns % int64_t{kSecond})};
  if (::ppoll(polled_.data(), polled_.size(), timeout_ns < 0 ? nullptr : &timeout, nullptr) < 0) return;

  if (polled_[0].revents != 0) {
    if (!received_.feed_from(input_)) is_closed_ = true;
    last_heard_ns_ = monotonic_ns();
  }
  if (is_remote() && monotonic_ns() - last_heard_ns_ >= wire::kLongestSilence) is_closed_ = true;
  if (polled_[1].revents != 0) read_signals();
  if (polled_[3].revents != 0) relay_once(false);
  if (polled_[4].revents != 0) relay_once(true);
  const std::lock_guard lock(sending_);
  if (polled_[2].revents != 0) flush();
  if (cannot_send_) is_closed_ = true;
}

}  // namespace zond::agent
