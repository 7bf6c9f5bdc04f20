#pragma once

#include "analysis/hits/hit_sites.h"

// The calls that have begun, and whose ends have not been seen yet.
namespace zond {

// What names a call in a program.
struct CallFrameId {
  uint64_t frame = 0;           // where it is on its stack, which grows down; 0 if only the order is known
  uint64_t return_address = 0;  // its low half; 0 if it is not known
  uint64_t goroutine = 0;
};

struct OpenCall : CallFrameId {
  Tid process = 0;  // of a call in a program
  const HitSite* site = nullptr;
  Event entry;  // without its data, which is in `bytes`
  std::string bytes;
  std::vector<uint64_t> stack;
  HeldStack user_stack;
  std::optional<uint64_t> jumped_over_ns;  // by longjmp, which some coroutines use to come back later
  uint64_t nested_ns = 0;                  // its task's, when it began
  std::optional<std::string> used_file;    // the paths that kFileEvents have given
  std::optional<std::string> opened_file;
  bool is_wanted = false;
  bool was_held = false;  // by the kernel, which has paired it; see kAgeField
};

// The calls on one stack, outermost first. Their memory is used again.
class CallStack {
 public:
  size_t depth() const { return depth_; }
  OpenCall& operator[](size_t index) { return calls_[index]; }
  OpenCall& top() { return calls_[depth_ - 1]; }

  OpenCall& push() {
    if (depth_ == calls_.size()) calls_.emplace_back();
    return calls_[depth_++];
  }

  // The call stays valid until the stack next changes.
  OpenCall& remove(size_t index) {
    for (; index + 1 < depth_; ++index) std::swap(calls_[index], calls_[index + 1]);
    return calls_[--depth_];
  }
  OpenCall& pop() { return calls_[--depth_]; }

 private:
  std::vector<OpenCall> calls_;
  size_t depth_ = 0;
};

// The calls of one process, by their frames. A frame's address names a call on any stack and any thread, so nothing
// here needs to know how the program switches between them.
using CallsByFrame = std::multimap<uint64_t, OpenCall>;

}  // namespace zond
