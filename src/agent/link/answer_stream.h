#pragma once

#include <string>

#include "agent/link/link.h"
#include "wire/link_messages.h"

namespace zond::agent {

// Sends Answers while they are being read, so that no file is ever whole in the agent's memory.
class AnswerStream {
 public:
  explicit AnswerStream(Link& link) : link_(link) {}

  void add(wire::FileAnswer file);

  // Answers under `name` with the content of the file at `path`.
  void add_content(const std::string& name, const std::string& path);

  void finish();

 private:
  void send_if_full();

  Link& link_;
  wire::AnswersBegun part_;
  size_t size_ = 0;
};

}  // namespace zond::agent
