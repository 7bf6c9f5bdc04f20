#pragma once

#include "analysis/hit.h"
#include "output/hit_values.h"
#include "output/record_writer.h"

namespace zond {

// A line for each hit, in the output's format.
class HitWriter : public HitSink {
 public:
  HitWriter(Output& output, const TraceInfo& info);

  void on_hit(const Hit& hit) override;
  void on_loss(const Loss& loss) override;

  uint64_t written() const { return written_; }

 private:
  void write_text(const Hit& hit, std::string_view task_name);
  void write_record(const Hit& hit, std::string_view task_name);

  Output& output_;
  const TraceInfo& info_;
  HitValues values_;
  RecordWriter records_;
  TextBuffer nested_;
  TextBuffer frame_;
  uint64_t written_ = 0;
};

}  // namespace zond
