#pragma once

#include <span>

#include "analysis/hits/unfinished.h"
#include "decode/event.h"

namespace zond {

struct GraphFunction {
  std::string name;
  std::string module;
};

struct Call {
  enum class State : uint8_t {
    returned,
    running,  // when the capture ended
    exited,   // its task did
    unwound,  // by an exception or the like
    cut,      // events were lost while it ran
    goes_on,  // the tree grew too large to hold, and its rest comes in a later piece
    note,     // no call, but something that happened at this place: `function` holds its text, until on_tree() returns
  };

  const GraphFunction* function = nullptr;
  uint64_t ts_ns = 0;
  uint64_t end_ns = 0;
  uint64_t duration_ns = 0;  // these four hold only if it returned
  uint64_t self_ns = 0;
  uint64_t off_cpu_ns = 0;
  std::optional<int64_t> result;
  uint32_t depth = 0;
  uint32_t cpu = 0;
  uint32_t end_cpu = 0;
  State state = State::running;
  bool began_earlier = false;  // in an earlier piece of the tree

  bool has_returned() const { return state == State::returned; }
  std::optional<Unfinished> unfinished() const {
    if (state == State::unwound) return Unfinished::unwound;
    if (state != State::running && state != State::exited) return std::nullopt;
    return state == State::running ? Unfinished::running : Unfinished::exited;
  }
};

// One call of a root with all that it called, in the order of the calls.
struct CallTree {
  Tid tid = 0;
  std::span<const Call> calls;
};

class CallTreeSink {
 public:
  virtual ~CallTreeSink() = default;

  virtual void on_tree(const CallTree& tree) = 0;
  virtual void on_loss(const Loss& /*loss*/) {}
  virtual void on_end() {}
};

}  // namespace zond
