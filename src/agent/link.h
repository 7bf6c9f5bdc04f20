#pragma once

#include <poll.h>

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "wire/frames.h"

namespace zond::agent {

// The agent's end of the connection, and its one place of waiting. Sending never blocks, so a zond that has stopped
// reading cannot keep a capture running past its time.
class Link {
 public:
  Link(int input, int output);

  template <typename Message>
  void send(const Message& message) {
    wire::append_frame(unsent_, message);
    flush();
  }
  size_t backlog() const { return unsent_.size() - sent_; }

  std::optional<wire::Frame> receive() { return received_.next(); }

  // Until there is input, a signal, room to send, or one of `others` is readable. A negative time means no limit.
  void wait(int64_t timeout_ns, const std::vector<pollfd>& others = {});

  bool is_closed() const { return is_closed_; }
  bool is_told_to_quit() const { return is_told_to_quit_; }

 private:
  void flush();
  void read_signals();

  int input_;
  int output_;
  Fd signals_;
  wire::FrameReader received_;
  std::string unsent_;
  size_t sent_ = 0;
  std::vector<pollfd> polled_;
  bool is_closed_ = false;
  bool is_told_to_quit_ = false;
};

}  // namespace zond::agent
