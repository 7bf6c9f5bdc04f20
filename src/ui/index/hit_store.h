#pragma once

#include <memory_resource>
#include <unordered_set>

#include "analysis/hits/hit.h"

namespace zond {

// Keeps hits as their raw records, to be found by number and printed only when they are on the screen.
class HitStore {
 public:
  // Walks from one hit on. What it gives lasts until it moves.
  class Cursor {
   public:
    Cursor(const HitStore& store, size_t number);

    const Hit& next();

   private:
    const HitStore& store_;
    size_t number_;
    const char* at_ = nullptr;
    Hit hit_;
    Event event_;
    Event entry_;
  };

  HitStore(const TraceInfo& info, std::pmr::memory_resource& memory) : info_(info), memory_(memory) {}

  void add(const Hit& hit);
  size_t size() const { return size_; }

  // The number of the first hit at or after that time; size() if there is none.
  size_t first_at(uint64_t ts_ns) const;

 private:
  static constexpr size_t kGroupSize = 64;  // hits that lie together, and are found by their first

  void make_room(size_t bytes);

  const TraceInfo& info_;
  std::pmr::memory_resource& memory_;  // never given back
  std::vector<const HitSite*> sites_;  // by index
  std::unordered_set<HeldStack> stacks_;
  std::vector<char*> groups_;
  char* end_ = nullptr;
  char* limit_ = nullptr;
  size_t size_ = 0;
};

}  // namespace zond
