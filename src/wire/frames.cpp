#include "wire/frames.h"

#include <unistd.h>

#include <cerrno>

namespace zond::wire {

char* FrameReader::make_room(size_t count) {
  if (begin_ > 0) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= begin_;
    begin_ = 0;
  }
  if (buffer_.size() < end_ + count) buffer_.resize(end_ + count);
  return buffer_.data() + end_;
}

void FrameReader::feed(ByteView bytes) {
  char* room = make_room(bytes.size());
  end_ += bytes.copy(room, bytes.size());
}

bool FrameReader::feed_from(int fd) {
  constexpr size_t kChunk = 256 * kKibibyte;
  const ssize_t got = ::read(fd, make_room(kChunk), kChunk);
  if (got > 0) end_ += got;
  return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}

std::optional<Frame> FrameReader::next() {
  if (end_ - begin_ < kFrameHeaderSize) return std::nullopt;
  const char* header = buffer_.data() + begin_;
  const auto size = load<uint32_t>(header, needs_swap(false));
  if (size > kLargestFrame) throw Error("a message between zond and zond-agent is larger than 256 MiB");
  if (end_ - begin_ - kFrameHeaderSize < size) return std::nullopt;
  begin_ += kFrameHeaderSize + size;
  return Frame{load<uint8_t>(header + 4), {header + kFrameHeaderSize, size}};
}

}  // namespace zond::wire
