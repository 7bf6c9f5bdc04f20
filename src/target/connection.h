#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/ticker.h"
#include "target/transport.h"
#include "wire/frames.h"

namespace zond {

// The agent has died, or the link to it.
class AgentLost : public Error {
 public:
  using Error::Error;
};

// Frames to and from one agent. To another machine it also keeps up the heartbeats, undoes the compression, and passes
// on the output of the user's command.
class Connection {
 public:
  explicit Connection(Transport& transport);
  Connection(const Connection&) = delete;
  ~Connection() { hang_up(); }

  // These two throw AgentLost. A frame is valid until the next one; there is none only for an interruption.
  void write(ByteView bytes);
  std::optional<wire::Frame> receive(bool until_interrupted);

  // A short frame that goes out the moment an interruption comes; empty for none.
  void set_frame_for_interruption(std::string frame);

  // Whether the agent has sent something that has not been read yet.
  bool has_more() const;

  bool is_lost() const { return is_lost_; }

  // Waits for the agent to undo everything and exit. False if it was killed instead.
  bool hang_up();

 private:
  bool is_remote() const { return !target_.empty(); }
  bool read_more(bool until_interrupted);
  void read_errors();
  wire::Frame expand(const wire::Frame& frame);
  [[noreturn]] void give_up(bool is_silent);

  std::string target_;
  AgentProcess process_;
  wire::FrameReader reader_;
  std::string expanded_;
  std::string frame_for_interruption_;
  std::string errors_;  // the end of what the link has said on stderr
  std::optional<int> exit_status_;
  bool is_lost_ = false;
  bool is_silent_ = false;
  std::mutex writing_;
  std::unique_ptr<Ticker> heart_;  // on a thread, because zond may be waiting for a pager or reading DWARF
};

}  // namespace zond
