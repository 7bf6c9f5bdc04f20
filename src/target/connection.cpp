#include "target/connection.h"

#include <lz4.h>
#include <poll.h>

#include "base/interruption.h"
#include "base/process.h"
#include "base/strings.h"
#include "target/remote/bootstrap_script.h"
#include "wire/link_messages.h"

namespace zond {
namespace {

constexpr int kLongestSilenceMs = wire::kLongestSilence / kMillisecond;
constexpr size_t kMostErrorText = 2000;

}  // namespace

Connection::Connection(Transport& transport) : target_(transport.name()), process_(transport.start()) {
  reader_.feed(process_.received);
  if (!is_remote()) return;
  heart_ = std::make_unique<Ticker>(wire::kHeartbeatInterval, [this] {
    std::string beat;
    wire::append_frame(beat, wire::Heartbeat{});
    // A pipe takes so few bytes whole or not at all, and if it is full the agent has something to hear anyway.
    const std::unique_lock lock(writing_, std::try_to_lock);
    [[maybe_unused]] const ssize_t written = lock ? ::write(process_.to_agent.get(), beat.data(), beat.size()) : 0;
  });
}

void Connection::read_errors() {
  char chunk[4096];
  for (int reads_left = 16; process_.errors && reads_left > 0; --reads_left) {
    const ssize_t got = ::read(process_.errors.get(), chunk, sizeof chunk);
    if (got == 0) process_.errors.close();
    if (got <= 0) break;
    errors_.append(chunk, got);
    errors_.erase(0, errors_.size() - std::min(errors_.size(), kMostErrorText));
  }
}

void Connection::give_up(bool is_silent) {
  is_lost_ = true;
  is_silent_ = is_silent_ || is_silent;
  if (!is_remote()) throw AgentLost("zond-agent ended unexpectedly");
  if (!hang_up()) throw AgentLost("zond-agent on " + target_ + " ended unexpectedly");
  std::erase(errors_, '\r');
  throw AgentLost(
      "lost the link to " + target_ + (is_silent_ ? ": it has been silent for 15 s" : ""),
      std::string(trim(errors_)) + (errors_.empty() ? "" : "\n") + "the target undoes the set-up by itself");
}

bool Connection::hang_up() {
  if (!exit_status_) {
    heart_.reset();
    if (!frame_for_interruption_.empty()) set_frame_for_interruption({});
    process_.to_agent.close();
    // Heartbeats go on while a remote agent undoes, so that a dead link cannot keep zond here.
    while (is_remote() && !is_silent_ && read_more(false)) reader_ = {};
    process_.from_agent.close();
    exit_status_ = is_remote() ? end_link(process_.pid) : wait_for_exit(process_.pid);
    read_errors();
  }
  return is_remote() ? !contains(errors_, kAgentKilledNotice) : exit_status_ == 0;
}

void Connection::set_frame_for_interruption(std::string frame) {
  frame_for_interruption_ = std::move(frame);
  write_when_interrupted(frame_for_interruption_.empty() ? -1 : process_.to_agent.get(), frame_for_interruption_);
}

void Connection::write(ByteView bytes) {
  if (is_lost_) give_up(false);
  // It must not land in the middle of these.
  const std::string for_interruption = frame_for_interruption_;
  if (!for_interruption.empty()) set_frame_for_interruption({});
  std::unique_lock lock(writing_);
  while (!bytes.empty()) {
    const ssize_t written = ::write(process_.to_agent.get(), bytes.data(), bytes.size());
    if (written > 0) bytes.remove_prefix(written);
    if (written >= 0 || errno == EINTR) continue;
    pollfd room{.fd = process_.to_agent.get(), .events = POLLOUT};
    const bool is_broken = errno != EAGAIN;
    if (is_broken || ::poll(&room, 1, kLongestSilenceMs) == 0) {
      lock.unlock();
      give_up(!is_broken);
    }
  }
  if (!for_interruption.empty()) set_frame_for_interruption(for_interruption);
}

// False when the stream has ended, or gone silent.
bool Connection::read_more(bool until_interrupted) {
  const uint64_t deadline = monotonic_ns() + wire::kLongestSilence;
  for (;;) {
    pollfd watched[] = {{.fd = process_.from_agent.get(), .events = POLLIN},
                        {.fd = process_.errors.get(), .events = POLLIN},
                        {.fd = until_interrupted ? interruption_fd() : -1, .events = POLLIN}};
    const int64_t left_ms = std::max<int64_t>(deadline - monotonic_ns(), 0) / int64_t{kMillisecond};
    const int ready = ::poll(watched, 3, is_remote() ? static_cast<int>(left_ms) : -1);
    if (watched[1].revents != 0) read_errors();
    if (watched[0].revents != 0) return reader_.feed_from(process_.from_agent.get());
    if (watched[2].revents != 0) return true;
    is_silent_ = ready >= 0 && is_remote() && left_ms == 0;
    if (is_silent_) return false;
  }
}

bool Connection::has_more() const {
  pollfd watched{.fd = process_.from_agent.get(), .events = POLLIN};
  return !is_lost_ && ::poll(&watched, 1, 0) > 0;
}

wire::Frame Connection::expand(const wire::Frame& frame) {
  const auto compressed = frame.as<wire::Compressed>();
  // LZ4 cannot do better than 255 to 1.
  const bool is_plausible = compressed.size <= wire::kLargestFrame && compressed.size / 256 <= compressed.block.size();
  expanded_.resize(is_plausible ? compressed.size : 0);
  const int size = ::LZ4_decompress_safe(compressed.block.data(), expanded_.data(),
                                         static_cast<int>(compressed.block.size()), static_cast<int>(expanded_.size()));
  if (size < 0 || static_cast<uint32_t>(size) != compressed.size) throw Error("zond-agent sent a damaged message");
  return {compressed.type, expanded_};
}

std::optional<wire::Frame> Connection::receive(bool until_interrupted) {
  while (!until_interrupted || !is_interrupted()) {
    auto frame = reader_.next();
    if (!frame) {
      if (is_lost_ || !read_more(until_interrupted)) give_up(false);
      continue;
    }
    if (frame->is<wire::Compressed>()) frame = expand(*frame);
    if (frame->is<wire::CommandOutput>()) {
      const auto output = frame->as<wire::CommandOutput>();
      write_unless_stalled(output.is_stderr ? STDERR_FILENO : STDOUT_FILENO, output.bytes);
    } else if (!frame->is<wire::Heartbeat>()) {
      return frame;
    }
  }
  return std::nullopt;
}

}  // namespace zond
