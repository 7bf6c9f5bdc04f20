#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace zond {

// A place in a program. It is named at once, since the program may be gone by the time it is shown.
struct UserFrame {
  std::string function;            // empty where there is no symbol
  std::optional<uint64_t> offset;  // in the function, or else the address
  bool is_inlined = false;         // into the next frame
  std::string source;              // "conn.cpp:42"
  std::string object;              // "libc.so.6"

  // How it is shown: in a stack, as a box of a flame graph, and as the key `caller`.
  std::string label;
  std::string flame_label;
  std::string caller_label;

  bool operator==(const UserFrame&) const = default;
};

// The last frame of a user stack whose callers could not be found.
constexpr std::string_view kCutShortFrame = "[cut short]";

struct Frame {
  uint64_t address = 0;  // in the kernel, whose symbols name it when it is shown
  std::shared_ptr<const UserFrame> user;
};

// It never changes, so any thread may read one that is held, whatever happens to its table.
struct Stack : std::enable_shared_from_this<Stack> {
  std::vector<Frame> frames;  // innermost first
  size_t bytes = 0;           // of memory, at most
};

// Equal stacks have equal ids, and null is no stack. An id lasts as long as someone holds its stack.
using StackId = const Stack*;
using HeldStack = std::shared_ptr<const Stack>;

inline HeldStack hold(StackId stack) { return stack != nullptr ? stack->shared_from_this() : nullptr; }
inline std::span<const Frame> frames_of(StackId stack) {
  return stack != nullptr ? stack->frames : std::span<const Frame>();
}

// Keeps each stack once. When it is full it forgets those that nobody holds. Only one thread may add to it.
class StackTable {
 public:
  static constexpr size_t kUsualBytes = 8 << 20;

  // These allocate only for a new stack.
  HeldStack intern(std::span<const Frame> frames);
  HeldStack intern(std::span<const uint64_t> kernel_addresses);

  size_t bytes() const { return bytes_; }

 private:
  template <typename Given>
  HeldStack find_or_add(std::span<const Given> frames);
  void forget_unheld();

  std::unordered_multimap<uint64_t, HeldStack> by_hash_;
  size_t bytes_ = 0;
  size_t most_bytes_ = kUsualBytes;
};

}  // namespace zond
