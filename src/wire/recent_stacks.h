#pragma once

#include <array>
#include <string>

#include "base/bytes.h"

namespace zond::wire {

// A thread's stack is most of a sample, and most of it is as in the sample before. So only the blocks that changed are
// sent: the agent and the host each keep one of these for each ring, and keep them alike.
//
// Changes are a bit for each block, counted from the stack's far end, and then the blocks whose bits are set. In a
// sample they take the stack's place, and the high half of its last word is 1.
class RecentStacks {
 public:
  static constexpr size_t kBitmapBytes = 32;
  static constexpr uint64_t kHasChanges = uint64_t{1} << 32;

  // At most 64 KiB.
  explicit RecentStacks(size_t stack_bytes) : stack_bytes_(stack_bytes) {}

  void append_changes(int32_t thread, ByteView stack, std::string& changes);

  // The stack, until the next call. Throws Error if the changes do not fit its size.
  ByteView apply_changes(int32_t thread, size_t size, ByteView changes);

 private:
  char* room_for(int32_t thread, size_t size);

  size_t stack_bytes_;
  std::array<std::string, 8> slots_;  // each has a stack at its end
};

}  // namespace zond::wire
