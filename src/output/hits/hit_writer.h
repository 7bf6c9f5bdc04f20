#pragma once

#include "output/hits/event_line.h"
#include "output/hits/hit_values.h"

namespace zond {

// A line for each hit, in the output's format.
class HitWriter final : public HitSink {
 public:
  HitWriter(Output& output, const TraceInfo& info);

  void on_hit(const Hit& hit) override;
  void on_loss(const Loss& loss) override;

  // As text, a stack record by itself, as the kernel prints it.
  void write_stack_record(const Event& event);

  uint64_t written() const { return written_; }

 private:
  void write_text(const Hit& hit);
  void put_frame(const Frame& frame);
  void write_record(const Hit& hit);

  Output& output_;
  const TraceInfo& info_;
  HitValues values_;
  LinePrefixPrinter prefix_;
  RecordWriter records_;
  uint64_t written_ = 0;
};

}  // namespace zond
