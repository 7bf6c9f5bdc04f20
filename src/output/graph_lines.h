#pragma once

#include <string_view>
#include <vector>

#include "analysis/calls/call_tree.h"
#include "base/text_buffer.h"
#include "decode/trace_info.h"
#include "output/hits/event_line.h"

namespace zond {

struct GraphColumns {
  bool time = false;
  bool task = false;
  bool off_cpu = false;
};

// Lines of a graph that are decided but not yet printed. They need nothing of the tree that they came from.
struct GraphLines {
  enum class Kind : uint8_t {
    opening,  // The texts of these four are the arguments, and after a line break what the comment is to say.
    leaf,
    closing,
    named_closing,
    note,      // its text is the comment
    task,      // no line: its text is the task of those that follow
    finished,  // its text is printed as it is
  };

  struct Line {
    Line(const Call& call, Kind kind, uint32_t text_size) : call(call), kind(kind), text_size(text_size) {}

    Call call;
    Kind kind;
    uint32_t text_size;
  };

  std::vector<Line> lines;
  TextBuffer texts;  // of the lines that have one, in their order

  bool empty() const { return lines.empty(); }
  void clear() {
    lines.clear();
    texts.clear();
  }
};

// Prints them in function_graph's layout.
class GraphLinePrinter {
 public:
  GraphLinePrinter(const TraceInfo& info, GraphColumns columns);

  std::string header() const;
  void operator()(const GraphLines& lines, TextBuffer& out);

 private:
  void set_task(std::string_view task);
  void put_columns(TextBuffer& out, const Call& call, GraphLines::Kind kind);
  void put_call(TextBuffer& out, const Call& call, GraphLines::Kind kind, std::string_view text) const;
  void put_comment(TextBuffer& out, const Call& call, bool with_name, std::string_view remark) const;

  GraphColumns columns_;
  bool has_durations_;
  uint64_t untimed_from_ns_;
  size_t cpu_width_;
  TimestampPrinter times_;
  PaddedText task_column_;
};

}  // namespace zond
