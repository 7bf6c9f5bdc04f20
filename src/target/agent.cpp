#include "target/agent.h"

#include <poll.h>
#include <sys/wait.h>

#include <cerrno>

#include "base/interruption.h"

namespace zond {

Agent::Agent(Transport& transport, const std::string& label, Patience patience)
    : process_(transport.start()), patience_(patience) {
  try {
    welcome_ = call<wire::Welcome>(wire::Hello{.label = label});
    if (welcome_.version != wire::kProtocolVersion) {
      throw Error("zond-agent is from another release of zond", "install both programs from the same build");
    }
  } catch (...) {
    hang_up();
    throw;
  }
}

bool Agent::hang_up() {
  process_.to_agent.close();
  process_.from_agent.close();
  for (int status = 0; !exit_status_;) {
    if (::waitpid(process_.pid, &status, 0) >= 0 || errno != EINTR) exit_status_ = status;
  }
  return exit_status_ == 0;
}

void Agent::write(std::string_view bytes) {
  if (try_write_all(process_.to_agent.get(), bytes) != 0) throw AgentLost();
}

std::optional<wire::Frame> Agent::receive(bool until_interrupted) {
  for (;;) {
    if (until_interrupted && is_interrupted()) return std::nullopt;
    if (const auto frame = reader_.next()) {
      if (!frame->is<wire::Failure>()) return frame;
      const auto failure = frame->as<wire::Failure>();
      throw Error(failure.message, failure.hint);
    }
    pollfd watched[] = {{.fd = process_.from_agent.get(), .events = POLLIN},
                        {.fd = until_interrupted ? interruption_fd() : -1, .events = POLLIN}};
    ::poll(watched, 2, -1);
    if (watched[0].revents != 0 && !reader_.feed_from(process_.from_agent.get())) throw AgentLost();
  }
}

wire::Frame Agent::await_reply() {
  for (;;) {
    const auto frame = receive(patience_ == Patience::until_interrupted);
    if (!frame) throw Interrupted();
    if (!frame->is<wire::Pages>() && !frame->is<wire::Round>() && !frame->is<wire::Stopped>()) return *frame;
    kept_.emplace_back(frame->type, frame->payload);
  }
}

std::optional<wire::Frame> Agent::next_message() {
  if (!kept_.empty()) {
    const uint8_t type = kept_.front().first;
    current_ = std::move(kept_.front().second);
    kept_.pop_front();
    return wire::Frame{type, current_};
  }
  const auto frame = receive(!has_reported_interruption_);
  if (!frame) has_reported_interruption_ = true;
  return frame;
}

Files Agent::read(std::vector<wire::FileQuery> queries) {
  Files files;
  files.add(call<wire::Answers>(wire::Query{std::move(queries)}));
  return files;
}

}  // namespace zond
