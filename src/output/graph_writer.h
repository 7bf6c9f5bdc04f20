#pragma once

#include <optional>
#include <vector>

#include "analysis/calls/call_summary.h"
#include "analysis/calls/call_tree.h"
#include "analysis/calls/probe_cost.h"
#include "decode/trace_info.h"
#include "output/call_values.h"
#include "output/graph_lines.h"
#include "output/parallel_text.h"
#include "output/record_writer.h"

namespace zond {

// Call trees in function_graph's layout, or a record for each call.
class GraphWriter : public CallTreeSink {
 public:
  // Unless it is live, text is made on all cores, and is complete only after on_end(). The calls' functions must
  // then outlive the writer.
  GraphWriter(Output& output, const TraceInfo& info, GraphColumns columns, bool is_live = true);

  void on_tree(const CallTree& tree) override;
  void on_loss(const Loss& loss) override;
  void on_end() override { text_.drain(); }

 private:
  void write_text(const CallTree& tree);
  void write_records(const CallTree& tree);
  void begin_tree(const CallTree& tree);
  void add_heading(std::string_view heading);
  void add_call(const CallTree& tree, const Call& call, GraphLines::Kind kind);
  void add_line(const Call& call, GraphLines::Kind kind, std::string_view text = {});

  Output& output_;
  const TraceInfo& info_;
  GraphColumns columns_;
  RecordWriter records_;
  CallValues values_;
  TextBuffer call_text_;
  bool is_live_;
  bool has_header_ = false;
  TextBuffer task_;
  TaskSpan last_task_;
  std::vector<size_t> open_;
  ParallelText<GraphLines> text_;
};

struct SummaryColumns {
  bool off_cpu = false;
  bool probes = false;
};

void write_call_summary(Output& output, const CallSummary& summary, SummaryColumns columns);

// How much of a program's time was the probes', and how to make that less.
void tell_probe_overhead(const ProbeOverhead& overhead);

}  // namespace zond
