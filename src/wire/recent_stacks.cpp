#include "wire/recent_stacks.h"

#include "base/error.h"

namespace zond::wire {

// Two threads that share a slot only save less.
std::string& RecentStacks::slot_of(int32_t thread) {
  std::string& slot = slots_[static_cast<uint32_t>(thread) % slots_.size()];
  slot.resize(stack_bytes_);
  return slot;
}

size_t RecentStacks::shared_bytes(int32_t thread, ByteView stack) {
  const ByteView before = slot_of(thread);
  size_t shared = 0;
  for (const size_t step : {size_t{1024}, size_t{64}}) {
    while (shared + step <= stack.size() &&
           stack.substr(stack.size() - shared - step, step) == before.substr(before.size() - shared - step, step))
      shared += step;
  }
  return shared;
}

ByteView RecentStacks::update(int32_t thread, ByteView start, size_t shared_bytes) {
  if (shared_bytes > stack_bytes_ || start.size() > stack_bytes_ - shared_bytes)
    throw Error("a stack from zond-agent is too large");
  std::string& slot = slot_of(thread);
  const size_t at = stack_bytes_ - shared_bytes - start.size();
  start.copy(slot.data() + at, start.size());
  return ByteView(slot).substr(at);
}

}  // namespace zond::wire
