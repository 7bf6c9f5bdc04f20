#include "unit/support/described_kernel.h"

#include <fnmatch.h>

#include <cerrno>
#include <climits>

#include "base/strings.h"
#include "engine/survey.h"
#include "unit/support/no_files.h"
#include "unit/support/test_data.h"
#include "wire/frames.h"
#include "wire/messages.h"

namespace zond {
namespace {

wire::Answers answers_to(const wire::Query& query, const std::map<std::string, std::string>& files) {
  wire::Answers answers;
  for (const wire::FileQuery& wanted : query.files) {
    for (const auto& [path, content] : files) {
      if (::fnmatch(wanted.path.c_str(), path.c_str(), FNM_PATHNAME) == 0) answers.files.push_back({path, 0, content});
    }
  }
  return answers;
}

}  // namespace

std::map<std::string, std::string> described_files(const std::string& name) {
  std::map<std::string, std::string> files = {{"/proc/917/status", "Tgid:\t917\n"}};
  const std::string description = test_data("kernels/" + name + ".txt");
  std::string* content = nullptr;
  for (std::string_view line : split(description, '\n')) {
    if (take_prefix(line, "==> ")) {
      content = &files[std::string(line)];
    } else if (content != nullptr) {
      (*content += line) += '\n';
    }
  }
  return files;
}

AgentProcess DescribedTarget::start() {
  auto [requests, to_agent] = make_pipe();
  auto [from_agent, replies] = make_pipe();
  agent_ = std::jthread([this, in = std::move(requests), out = std::move(replies)] { serve(in.get(), out.get()); });
  return {INT_MAX, std::move(to_agent), std::move(from_agent)};  // No process has that id.
}

std::shared_ptr<FileSource> DescribedTarget::files(Agent& /*agent*/) const { return std::make_shared<NoFiles>(); }

void DescribedTarget::serve(int requests, int replies) const {
  for (wire::FrameReader reader; reader.feed_from(requests);) {
    std::string reply;
    while (const auto frame = reader.next()) {
      if (frame->is<wire::Hello>())
        wire::append_frame(reply, wire::Welcome{.pid = 10, .session = "zond_10", .machine = "x86_64"});
      if (frame->is<wire::BpfTrial>()) wire::append_frame(reply, wire::Applied{{{.error = ENOSYS}}});
      if (frame->is<wire::Lock>()) wire::append_frame(reply, wire::Locked{});
      if (frame->is<wire::Query>()) wire::append_frame(reply, answers_to(frame->as<wire::Query>(), files_));
    }
    try_write_all(replies, reply);
  }
}

Kernel described_kernel(const std::string& name) {
  DescribedTarget target(name);
  Agent agent(target, "");
  Kernel kernel;
  survey_symbols(agent, kernel);
  survey_state(agent, kernel, false);
  return kernel;
}

}  // namespace zond
