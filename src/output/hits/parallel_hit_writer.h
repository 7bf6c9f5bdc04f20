#pragma once

#include <vector>

#include "output/hits/hit_writer.h"
#include "output/parallel_text.h"

namespace zond {

// Writes what HitWriter does, on all cores. It is for recordings: the TraceInfo and the hits' sites must not change
// or go away between a hit and the next drain().
class ParallelHitWriter final : public HitSink {
 public:
  ParallelHitWriter(Output& output, const TraceInfo& info);

  void on_hit(const Hit& hit) override;
  void on_loss(const Loss& loss) override;
  void on_end() override { drain(); }

  void write_stack_record(const Event& event);
  void drain() { text_.drain(); }
  uint64_t written() const { return queued_ + own_.writer.written(); }

 private:
  struct WriterInMemory {
    WriterInMemory(Format format, const TraceInfo& info) : output(-1, format), writer(output, info) {}

    Output output;
    HitWriter writer;
  };

  // Each item's bytes follow those of the one before. Without a site they are finished text.
  struct Batch {
    struct Item {
      Event event;
      const HitSite* site = nullptr;
    };

    std::vector<Item> items;
    TextBuffer bytes;

    bool empty() const { return items.empty(); }
    void clear() {
      items.clear();
      bytes.clear();
    }
  };

  static void print(const Batch& batch, WriterInMemory& writer, TextBuffer& out);
  void add(const Event& event, const HitSite* site);
  void add_own_text();

  WriterInMemory own_;
  ParallelText<Batch> text_;
  uint64_t queued_ = 0;
};

}  // namespace zond
