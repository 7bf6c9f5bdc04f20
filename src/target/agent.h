#pragma once

#include <deque>

#include "target/connection.h"
#include "target/files.h"
#include "wire/link_messages.h"

namespace zond {

class RemoteReader;

// Requests to one agent, and their replies. Destroying it has the agent undo everything, and waits for that.
class Agent {
 public:
  // What call() does about an interruption: throw Interrupted, or wait for the reply all the same.
  enum class Patience : uint8_t { until_interrupted, to_the_end };

  // `label` is how other zonds will name this one.
  Agent(Transport& transport, const std::string& label, Patience patience = Patience::until_interrupted);

  // Waits for the agent to undo everything and exit. False if it died instead.
  bool hang_up() { return connection_.hang_up(); }
  bool is_lost() const { return connection_.is_lost(); }

  void set_patience(Patience patience) { patience_ = patience; }

  const wire::Welcome& welcome() const { return welcome_; }

  // These are empty and null for a local agent.
  const wire::Surroundings& surroundings() const { return surroundings_; }
  const std::shared_ptr<RemoteReader>& remote_reader() const { return remote_reader_; }

  // The transport's.
  const std::string& own_kallsyms_path() const { return own_kallsyms_path_; }

  // For a message that has no reply.
  template <typename Message>
  void send(const Message& message) {
    wire::append_frame(unsent_, message);
    send_posted();
  }

  // A posted request waits for the next one whose reply is needed, and shares its round trip.
  using Ticket = uint64_t;
  template <typename Request>
  Ticket post(const Request& request) {
    wire::append_frame(unsent_, request);
    return requests_++;
  }

  // Throws the agent's Failure as an Error. Messages of a running capture that come first are kept for next_message().
  template <typename Reply>
  Reply reply_to(Ticket ticket) {
    const Received received = await(ticket);
    Reply reply = wire::Frame{received.type, received.payload}.as<Reply>();
    if constexpr (std::is_same_v<Reply, wire::Answers>) add_beginning(ticket, reply);
    return reply;
  }

  template <typename Reply, typename Request>
  Reply call(const Request& request) {
    return reply_to<Reply>(post(request));
  }

  Files read(std::vector<wire::FileQuery> queries);

  // From now on, an interruption stops the capture at once, also while zond is busy or waits for its reader.
  void stop_when_interrupted();

  // Whether a Stopping for that reason is among the messages that were kept.
  bool is_about_to_stop(wire::Stopped::Reason reason) const { return kept_reason_to_stop_ == reason; }

  // The next Pages, Round, Stopping or Stopped, valid until the next call; nothing, once, when an interruption comes.
  std::optional<wire::Frame> next_message();

  // Keeps what the agent has sent so far for next_message(), up to that much in all, so that it can send more.
  void read_ahead(uint64_t most_bytes);

 private:
  void send_posted() { connection_.write(std::exchange(unsent_, {})); }

  struct Received {
    uint8_t type = 0;
    std::string payload;
  };

  Received await(Ticket ticket);
  void keep(const wire::Frame& frame);
  void add_beginning(Ticket ticket, wire::Answers& answers);
  std::optional<wire::Frame> receive(bool until_interrupted);

  Connection connection_;
  std::string own_kallsyms_path_;
  wire::Welcome welcome_;
  wire::Surroundings surroundings_;
  std::shared_ptr<RemoteReader> remote_reader_;
  std::string unsent_;
  Ticket requests_ = 0;
  Ticket replies_ = 0;
  std::map<Ticket, Received> unclaimed_;
  std::map<Ticket, std::vector<wire::FileAnswer>> begun_;
  uint64_t begun_size_ = 0;
  std::deque<Received> kept_;
  uint64_t kept_bytes_ = 0;
  std::optional<wire::Stopped::Reason> kept_reason_to_stop_;
  std::string current_;
  Patience patience_;
  bool has_reported_interruption_ = false;
};

// The ids that tracing knows tasks by, from those that /proc shows the agent, or those of its own pid namespace.
std::vector<Tid> traced_ids_of(Agent& agent, std::vector<Tid> tasks, bool are_from_proc);

}  // namespace zond
