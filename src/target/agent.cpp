#include "target/agent.h"

#include <algorithm>

#include "base/interruption.h"
#include "target/remote/remote_reader.h"

namespace zond {
namespace {

constexpr uint64_t kLongestAnswers = 2048 * kMebibyte;

void continue_answers(std::vector<wire::FileAnswer>& files, std::vector<wire::FileAnswer> more) {
  auto next = more.begin();
  if (!files.empty() && next != more.end()) {
    files.back().error = next->error;
    files.back().content += next++->content;
  }
  files.insert(files.end(), std::move_iterator(next), std::move_iterator(more.end()));
}

}  // namespace

Agent::Agent(Transport& transport, const std::string& label, Patience patience)
    : connection_(transport), own_kallsyms_path_(transport.own_kallsyms_path()), patience_(patience) {
  welcome_ = call<wire::Welcome>(wire::Hello{.label = label});
  if (welcome_.version != wire::kProtocolVersion)
    throw Error("zond-agent is from another release of zond", "install both programs from the same build");
  if (!transport.is_local()) remote_reader_ = std::make_shared<RemoteReader>(*this, transport.name());
}

std::optional<wire::Frame> Agent::receive(bool until_interrupted) {
  const auto frame = connection_.receive(until_interrupted);
  if (!frame || !frame->is<wire::Failure>()) return frame;
  replies_ = std::min(replies_ + 1, requests_);
  const auto failure = frame->as<wire::Failure>();
  throw Error(failure.message, failure.hint);
}

Agent::Received Agent::await(Ticket ticket) {
  if (ticket >= replies_) send_posted();
  while (ticket >= replies_) {
    const auto frame = receive(patience_ == Patience::until_interrupted);
    if (!frame) throw Interrupted();
    if (frame->is<wire::Pages>() || frame->is<wire::Round>() || frame->is<wire::Stopping>() ||
        frame->is<wire::Stopped>()) {
      keep(*frame);
    } else if (frame->is<wire::Surroundings>()) {
      surroundings_ = frame->as<wire::Surroundings>();
    } else if (frame->is<wire::AnswersBegun>()) {
      begun_size_ += frame->payload.size();
      if (begun_size_ > kLongestAnswers) throw Error("the files that zond needs from the target are over 2 GiB");
      continue_answers(begun_[replies_], frame->as<wire::AnswersBegun>().files);
    } else {
      begun_size_ = 0;
      unclaimed_[replies_++] = {frame->type, std::string(frame->payload)};
    }
  }
  auto reply = unclaimed_.extract(ticket);
  if (!reply) throw Error("zond-agent could not do what it was asked");
  return std::move(reply.mapped());
}

void Agent::add_beginning(Ticket ticket, wire::Answers& answers) {
  auto beginning = begun_.extract(ticket);
  if (!beginning) return;
  continue_answers(beginning.mapped(), std::move(answers.files));
  answers.files = std::move(beginning.mapped());
}

void Agent::keep(const wire::Frame& frame) {
  kept_.push_back({frame.type, std::string(frame.payload)});
  kept_bytes_ += frame.payload.size();
  if (frame.is<wire::Stopping>()) kept_reason_to_stop_ = frame.as<wire::Stopping>().reason;
}

void Agent::stop_when_interrupted() {
  std::string frame;
  wire::append_frame(frame, wire::Stop{});
  connection_.set_frame_for_interruption(std::move(frame));
}

void Agent::read_ahead(uint64_t most_bytes) {
  try {
    while (kept_bytes_ < most_bytes && connection_.has_more()) {
      if (const auto frame = receive(false)) keep(*frame);
    }
  } catch (const AgentLost&) {
    // next_message() throws it again, after all that came before.
  }
}

std::optional<wire::Frame> Agent::next_message() {
  if (is_interrupted() && !std::exchange(has_reported_interruption_, true)) return std::nullopt;
  if (!kept_.empty()) {
    const uint8_t type = kept_.front().type;
    current_ = std::move(kept_.front().payload);
    kept_.pop_front();
    kept_bytes_ -= current_.size();
    return wire::Frame{type, current_};
  }
  const auto frame = receive(!has_reported_interruption_);
  if (!frame) has_reported_interruption_ = true;
  return frame;
}

Files Agent::read(std::vector<wire::FileQuery> queries) {
  if (remote_reader_) return remote_reader_->read(queries);
  Files files;
  files.add(call<wire::Answers>(wire::Query{std::move(queries)}));
  return files;
}

std::vector<Tid> traced_ids_of(Agent& agent, std::vector<Tid> tasks, bool are_from_proc) {
  if (!agent.welcome().is_in_pid_namespace || tasks.empty()) return tasks;
  std::vector<Tid> ids = agent.call<wire::TaskIds>(wire::TaskIds{tasks, are_from_proc}).ids;
  if (ids.size() != tasks.size()) throw Error("zond-agent answered with the wrong number of task ids");
  return ids;
}

}  // namespace zond
