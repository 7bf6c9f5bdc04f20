#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "plan/files.h"
#include "target/transport.h"
#include "wire/messages.h"

namespace zond {

class AgentLost : public Error {
 public:
  AgentLost() : Error("zond-agent ended unexpectedly") {}
};

// zond's end of the connection to one agent. Destroying it has the agent undo everything, and waits for that.
class Agent {
 public:
  // What call() does about an interruption: throw Interrupted, or wait for the reply all the same.
  enum class Patience : uint8_t { until_interrupted, to_the_end };

  // `label` is how other zonds will name this one.
  Agent(Transport& transport, const std::string& label, Patience patience = Patience::until_interrupted);
  Agent(const Agent&) = delete;
  ~Agent() { hang_up(); }

  // Waits for the agent to undo everything and exit. False if it died instead.
  bool hang_up();

  void set_patience(Patience patience) { patience_ = patience; }

  const wire::Welcome& welcome() const { return welcome_; }

  template <typename Message>
  void send(const Message& message) {
    std::string bytes;
    wire::append_frame(bytes, message);
    write(bytes);
  }

  // Throws the agent's Failure as an Error. Messages of a running capture that come first are kept for next_message().
  template <typename Reply, typename Request>
  Reply call(const Request& request) {
    send(request);
    return await_reply().template as<Reply>();
  }

  Files read(std::vector<wire::FileQuery> queries);

  // The next Pages, Round or Stopped, valid until the next call; nothing, once, when an interruption comes.
  std::optional<wire::Frame> next_message();

 private:
  void write(std::string_view bytes);
  wire::Frame await_reply();
  std::optional<wire::Frame> receive(bool until_interrupted);

  AgentProcess process_;
  wire::FrameReader reader_;
  wire::Welcome welcome_;
  std::deque<std::pair<uint8_t, std::string>> kept_;
  std::string current_;
  Patience patience_;
  std::optional<int> exit_status_;
  bool has_reported_interruption_ = false;
};

}  // namespace zond
