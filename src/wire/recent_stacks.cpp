#include "wire/recent_stacks.h"

#include <utility>

#include "base/error.h"

namespace zond::wire {
namespace {

constexpr size_t kBlockBytes = 256;

void for_each_block(size_t size, const std::invocable<size_t, size_t, size_t> auto& visit) {
  for (size_t index = 0; size > 0; ++index) {
    const size_t length = std::min(size, kBlockBytes);
    size -= length;
    visit(index, size, length);
  }
}

}  // namespace

// Two threads that share a slot only save less.
char* RecentStacks::room_for(int32_t thread, size_t size) {
  if (size > std::min(stack_bytes_, kBitmapBytes * 8 * kBlockBytes)) throw Error("a sampled stack is too large");
  std::string& slot = slots_[static_cast<uint32_t>(thread) % slots_.size()];
  slot.resize(stack_bytes_);
  return slot.data() + stack_bytes_ - size;
}

void RecentStacks::append_changes(int32_t thread, ByteView stack, std::string& changes) {
  char* const before = room_for(thread, stack.size());
  const size_t bitmap_at = changes.size();
  changes.append(kBitmapBytes, '\0');
  for_each_block(stack.size(), [&](size_t index, size_t at, size_t length) {
    const ByteView block(stack.data() + at, length);
    if (block == ByteView(before + at, length)) return;
    char& bits = changes[bitmap_at + index / 8];
    bits = static_cast<char>(bits | 1 << index % 8);
    changes += block;
    block.copy(before + at, length);
  });
}

ByteView RecentStacks::apply_changes(int32_t thread, size_t size, ByteView changes) {
  const auto take = [&](size_t length) {
    if (length > changes.size()) throw Error("a stack from zond-agent is cut short");
    return std::exchange(changes, changes.substr(length)).substr(0, length);
  };
  char* const stack = room_for(thread, size);
  const ByteView bitmap = take(kBitmapBytes);
  for_each_block(size, [&](size_t index, size_t at, size_t length) {
    if ((bitmap[index / 8] >> index % 8 & 1) != 0) take(length).copy(stack + at, length);
  });
  return {stack, size};
}

}  // namespace zond::wire
