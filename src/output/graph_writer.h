#pragma once

#include <optional>
#include <vector>

#include "analysis/call_summary.h"
#include "analysis/call_tree.h"
#include "decode/trace_info.h"
#include "output/record_writer.h"

namespace zond {

struct GraphColumns {
  bool time = false;
  bool task = false;
  bool off_cpu = false;
};

// Call trees in function_graph's layout, or a record for each call.
class GraphWriter : public CallTreeSink {
 public:
  GraphWriter(Output& output, const TraceInfo& info, GraphColumns columns);

  void on_tree(const CallTree& tree) override;
  void on_loss(const Loss& loss) override;

 private:
  enum class Line : uint8_t { opening, leaf, closing };

  void write_text(const CallTree& tree);
  void write_records(const CallTree& tree);
  void put_header();
  void put_line(const Call& call, Line line, bool names_closing);
  void put_comment(const Call& call, bool with_name);

  Output& output_;
  const TraceInfo& info_;
  GraphColumns columns_;
  RecordWriter records_;
  size_t cpu_width_;
  bool has_header_ = false;
  TextBuffer task_;
  std::string last_task_;
  std::vector<size_t> open_;
};

void write_call_summary(Output& output, const CallSummary& summary, bool with_off_cpu);

}  // namespace zond
