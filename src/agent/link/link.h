#pragma once

#include <poll.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/ticker.h"
#include "wire/frames.h"

namespace zond::agent {

// The agent's end of the connection, and its one place of waiting. Sending never blocks, so a zond that has stopped
// reading cannot keep a capture running past its time.
class Link {
 public:
  // A remote link has heartbeats, closes after a long silence, and compresses while it is the bottleneck.
  enum class Kind : uint8_t { local, remote };

  Link(int input, int output, Kind kind = Kind::local);

  bool is_remote() const { return heart_ != nullptr; }

  template <typename Message>
  void send(const Message& message) {
    const std::lock_guard lock(sending_);
    const size_t start = unsent_.size();
    wire::append_frame(unsent_, message);
    compress_if_it_pays(start);
    flush();
  }
  size_t backlog() const;

  std::optional<wire::Frame> receive();

  // Until there is input, a signal, room to send, or one of `others` is readable. A negative time means no limit.
  void wait(int64_t timeout_ns, const std::vector<pollfd>& others = {});

  // From now on, waiting also passes on what the user's command writes to these pipes.
  void relay(Fd output, Fd errors);

  // Passes on what they hold now, whether or not the link has room.
  void relay_the_rest();

  bool is_closed() const { return is_closed_; }
  bool is_told_to_quit() const { return is_told_to_quit_; }

 private:
  void compress_if_it_pays(size_t frame_start);
  void flush();
  void read_signals();
  void relay_once(bool is_stderr);

  int input_;
  int output_;
  Fd signals_;
  Fd relayed_[2];  // by whether it is stderr
  wire::FrameReader received_;
  uint64_t last_heard_ns_ = monotonic_ns();
  std::vector<pollfd> polled_;
  bool is_closed_ = false;
  bool is_told_to_quit_ = false;

  mutable std::mutex sending_;  // guards all below
  std::string unsent_;
  size_t sent_ = 0;
  bool cannot_send_ = false;
  uint64_t backlog_since_ns_ = 0;
  uint64_t congested_until_ns_ = 0;
  std::string block_;

  std::unique_ptr<Ticker> heart_;  // on a thread, because one write to tracefs can take longer than zond would wait
};

}  // namespace zond::agent
