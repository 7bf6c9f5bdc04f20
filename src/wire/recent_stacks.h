#pragma once

#include <array>
#include <string>

#include "base/bytes.h"

namespace zond::wire {

// The far end of a thread's stack, with its outer frames and its environment, is most of a sample and seldom changes.
// So it is not sent again: the agent and the host each keep one of these for each ring, and keep them alike.
//
// In such a sample the last word has, in its low half, the bytes of stack that were sent. Its high half is one more
// than the bytes that follow those, which are the end of the stack before.
class RecentStacks {
 public:
  explicit RecentStacks(size_t stack_bytes) : stack_bytes_(stack_bytes) {}

  // How much of its end need not be sent.
  size_t shared_bytes(int32_t thread, ByteView stack);

  // Returns the whole stack, until the next call. Throws Error if it is too large.
  ByteView update(int32_t thread, ByteView start, size_t shared_bytes);

 private:
  std::string& slot_of(int32_t thread);

  size_t stack_bytes_;
  std::array<std::string, 8> slots_;  // each has a stack at its end
};

}  // namespace zond::wire
