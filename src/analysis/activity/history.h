#pragma once

#include <algorithm>

#include "analysis/activity/stretch.h"

namespace zond {

// What a task or a CPU did, in the order in which it ended. The recent past is exact. What is older is added up in
// periods of at most an eighth of their age, so the size grows only with the logarithm of time.
class History {
 public:
  struct Deed {
    TimeState state = TimeState::cpu;
    bool is_in_softirq = false;  // of a sample
    uint32_t cpu = 0;
    TaskPlace place;
    Actor actor;  // the waker, the interrupt's handler, or the task that a CPU ran

    auto operator<=>(const Deed&) const = default;  // NOLINT(modernize-use-nullptr): its generated `< 0`
  };
  struct Piece {
    Deed deed;
    uint64_t from_ns = 0;
    uint64_t until_ns = 0;
    double ns = 0;  // less than the time between those where several have been added up
    double samples = 0;

    // The part of it in that time, which it must overlap.
    Piece within(uint64_t from_ns, uint64_t until_ns) const;
  };

  void add(const Deed& deed, uint64_t from_ns, uint64_t until_ns);
  void add_sample(const Deed& deed, uint64_t ts_ns) { push({deed, ts_ns - 1, ts_ns, 0, 1}); }

  void visit(uint64_t from_ns, uint64_t until_ns, const std::invocable<const Piece&> auto& visitor) const {
    for (auto piece = std::ranges::upper_bound(pieces_, from_ns, {}, &Piece::until_ns);
         piece != pieces_.end() && piece->from_ns < until_ns; ++piece) {
      visitor(piece->within(from_ns, until_ns));
    }
  }

  size_t size() const { return pieces_.size(); }

 private:
  static constexpr size_t kExactPieces = 512;

  void push(Piece piece);
  void fold();

  std::vector<Piece> pieces_;
  size_t fold_at_ = 2 * kExactPieces;
};

}  // namespace zond
