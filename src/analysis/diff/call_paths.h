#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "analysis/diff/run_function.h"

namespace zond {

// The first place where a call of a root in one run parts from the call that is most like it in the other.
struct Divergence {
  // What came next.
  struct Turn {
    std::string callee;  // empty if the function has ended
    std::optional<int64_t> result;
    std::optional<Unfinished> unfinished;
    uint64_t calls = 0;  // of the root, that took just this whole path
    uint64_t root_calls = 0;
  };

  std::vector<std::string> chain;  // from the root to the function in which they part
  std::string last_common;         // the callee that it has last called in both, if any
  Turn before;
  Turn after;
};

// The different ways that the calls of a graph's roots took, and how often.
class CallPaths {
 public:
  static constexpr size_t kMostStepsOfACall = 200'000;
  static constexpr size_t kMostSteps = 1'000'000;

  // For one of the kernel's functions.
  static void mark_chance(RunFunction& function);

  // Each call's function is a RunFunction.
  void add(std::span<const Call> calls);

  // One for each root that both have, and whose calls differ.
  static std::vector<Divergence> divergences(const CallPaths& before, const CallPaths& after);

 private:
  struct Step {
    const RunFunction* callee = nullptr;  // null for the end of a call
    int64_t result = 0;
    bool has_result = false;
    Call::State state = Call::State::returned;

    uint64_t code() const;
  };

  struct Path {
    std::vector<Step> steps;
    uint64_t hash = 0;
    uint64_t calls = 0;
    bool is_whole = false;
  };

  struct Root {
    std::deque<Path> paths;  // in the order of their first calls
    std::unordered_map<uint64_t, Path*> by_hash;
    uint64_t calls = 0;
    bool has_whole_path = false;
  };

  static std::vector<const Path*> paths_beyond(const Root& root, const Root& other);
  static std::optional<Divergence> part(const Root& root, const Root& other);
  static Divergence::Turn turn_at(const Root& root, const Path& path, size_t step);

  std::map<std::string_view, Root> roots_;
  std::vector<Step> steps_;
  std::vector<const Call*> open_;
  size_t kept_steps_ = 0;
};

}  // namespace zond
