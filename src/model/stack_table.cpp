#include "model/stack_table.h"

#include <algorithm>

namespace zond {
namespace {

uint64_t hash_of(uint64_t address) { return address; }
uint64_t hash_of(const Frame& frame) {
  return frame.user ? std::hash<std::string>()(frame.user->label) : frame.address;
}

bool is_same(const Frame& frame, uint64_t address) { return frame.address == address && !frame.user; }
bool is_same(const Frame& a, const Frame& b) {
  return a.user && b.user ? a.user == b.user || *a.user == *b.user : a.user == b.user && a.address == b.address;
}

}  // namespace

template <typename Given>
HeldStack StackTable::find_or_add(std::span<const Given> frames) {
  uint64_t hash = 0;
  for (const Given& frame : frames) hash = (std::rotl(hash, 23) ^ hash_of(frame)) * 0x9e3779b97f4a7c15;
  for (auto [known, end] = by_hash_.equal_range(hash); known != end; ++known) {
    if (std::ranges::equal(known->second->frames, frames, [](auto& a, auto& b) { return is_same(a, b); }))
      return known->second;
  }

  if (bytes_ >= most_bytes_) forget_unheld();
  const auto stack = std::make_shared<Stack>();
  stack->frames.reserve(frames.size());
  stack->bytes = 2 * sizeof(Stack) + frames.size() * sizeof(Frame);
  for (const Given& given : frames) {
    const Frame& frame = stack->frames.emplace_back(Frame{given});
    if (frame.user) stack->bytes += sizeof(UserFrame) + 4 * frame.user->label.size();
  }
  bytes_ += stack->bytes;
  return by_hash_.emplace(hash, stack)->second;
}

HeldStack StackTable::intern(std::span<const Frame> frames) { return find_or_add(frames); }
HeldStack StackTable::intern(std::span<const uint64_t> kernel_addresses) { return find_or_add(kernel_addresses); }

void StackTable::forget_unheld() {
  std::erase_if(by_hash_, [](const auto& known) { return known.second.use_count() == 1; });
  bytes_ = 0;
  for (const auto& [hash, stack] : by_hash_) bytes_ += stack->bytes;
  most_bytes_ = std::max(kUsualBytes, 2 * bytes_);
}

}  // namespace zond
