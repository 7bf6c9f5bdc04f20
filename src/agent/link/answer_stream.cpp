#include "agent/link/answer_stream.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace zond::agent {
namespace {

constexpr size_t kPartSize = 128 * kKibibyte;

// Thousands of small answers can pile up too. A running capture never gets this far behind, so it is not held up.
constexpr size_t kLargestBacklogOfAnswers = 1792 * kKibibyte;

}  // namespace

void AnswerStream::add(wire::FileAnswer file) {
  size_ += sizeof file + file.path.size() + file.content.size();
  part_.files.push_back(std::move(file));
  send_if_full();
}

void AnswerStream::add_content(const std::string& name, const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  add({.path = name, .error = file ? 0 : errno});
  while (file && !link_.is_closed()) {
    char chunk[64 * kKibibyte];
    const ssize_t got = ::read(file.get(), chunk, sizeof chunk);
    if (got < 0) part_.files.back().error = errno;
    if (got <= 0) return;
    part_.files.back().content.append(chunk, got);
    size_ += got;
    send_if_full();
  }
}

void AnswerStream::finish() {
  link_.send(wire::Answers{std::move(part_.files)});
  while (link_.backlog() > kLargestBacklogOfAnswers && !link_.is_closed()) link_.wait(-1);
}

void AnswerStream::send_if_full() {
  if (size_ < kPartSize) return;
  link_.send(part_);
  part_.files = {{.error = part_.files.back().error}};
  size_ = 0;
  while (link_.backlog() > 2 * kPartSize && !link_.is_closed()) link_.wait(-1);
}

}  // namespace zond::agent
