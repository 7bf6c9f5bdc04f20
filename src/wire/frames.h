#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/units.h"
#include "wire/codec.h"

// A frame is a 32-bit length, a byte that says which message it holds, and the message.
namespace zond::wire {

constexpr size_t kFrameHeaderSize = 5;
constexpr size_t kLargestFrame = 256 * kMebibyte;

struct Frame {
  uint8_t type = 0;
  ByteView payload;

  template <typename Message>
  bool is() const {
    return type == static_cast<uint8_t>(Message::kType);
  }

  template <typename Message>
  Message as() const {
    if (!is<Message>()) throw Error("unexpected message " + std::to_string(type) + " between zond and zond-agent");
    Message message;
    Decoder{payload}(message);
    return message;
  }
};

template <typename Message>
void append_frame(std::string& out, const Message& message) {
  const size_t start = out.size();
  Encoder{out}(uint32_t{0}, Message::kType, message);
  store(out.data() + start, static_cast<uint32_t>(out.size() - start - kFrameHeaderSize), needs_swap(false));
}

// Cuts a stream of bytes into frames.
class FrameReader {
 public:
  void feed(ByteView bytes);

  // Reads what the descriptor has. False at the end of the stream.
  bool feed_from(int fd);

  // The frame is valid until the next feed. Throws Error for one larger than kLargestFrame.
  std::optional<Frame> next();

 private:
  char* make_room(size_t count);

  std::string buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace zond::wire
