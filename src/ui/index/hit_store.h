#pragma once

#include <unordered_set>

#include "analysis/hits/hit.h"
#include "base/job.h"
#include "ui/index/spill_file.h"

namespace zond {

// Keeps hits as their raw records, and the gaps between them, to be found by number and printed only when they are on
// the screen.
class HitStore {
 public:
  // One of the two is set.
  struct Row {
    const Hit* hit = nullptr;
    const Loss* loss = nullptr;

    uint64_t ts_ns() const { return hit != nullptr ? hit->event->ts_ns : loss->until_ns; }
  };

  // It is quickest when it goes forwards. What it gives lasts until it moves.
  class Cursor {
   public:
    explicit Cursor(const HitStore& store) : store_(store) {}

    Row at(size_t number);

   private:
    Row next();

    const HitStore& store_;
    TextBuffer chunk_;
    size_t number_ = 0;     // of the next row
    size_t chunk_end_ = 0;  // the first that the chunk lacks
    const char* at_ = nullptr;
    Hit hit_;
    Event event_;
    Event entry_;
    Loss loss_;
  };

  explicit HitStore(const TraceInfo& info) : info_(info) {}

  void add(const Hit& hit);
  void add(const Loss& loss);

  // Call it once, after the last row and before any is read.
  void finish();

  size_t size() const { return size_; }
  size_t gap_count() const { return gap_count_; }

  // The number of the first row at or after that time; size() if there is none.
  size_t first_at(uint64_t ts_ns) const;

 private:
  struct Chunk {
    size_t first = 0;
    uint64_t ts_ns = 0;
  };

  void begin_row(uint64_t ts_ns);
  void spill();
  void put(const auto& value) { filling_.put(ByteView(reinterpret_cast<const char*>(&value), sizeof value)); }

  const TraceInfo& info_;
  std::vector<const HitSite*> sites_;  // by index
  std::unordered_set<HeldStack> stacks_;
  SpillFile file_{Compression::zstd};
  std::vector<Chunk> chunks_;
  TextBuffer filling_;  // the last chunk
  size_t size_ = 0;
  size_t gap_count_ = 0;

  // Compressing is half of the work, so another thread does it.
  TextBuffer handed_over_;
  std::vector<Block> blocks_;  // of the chunks
  Job spilling_{[this] { blocks_.push_back(file_.append(handed_over_.view())); }};
};

}  // namespace zond
