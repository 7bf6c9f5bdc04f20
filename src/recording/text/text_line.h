#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "decode/event.h"

// The syntax of single lines of ftrace text. Nothing here depends on columns, which pasting does not keep.
namespace zond {

// Who, where and when, as far as a line says.
struct LineHead {
  std::string_view instance;
  std::string_view comm;
  std::optional<Tid> tid;
  Tid process = 0;
  uint32_t cpu = 0;
  uint64_t ts_ns = 0;
  uint8_t flags = 0;
  uint8_t preempt_count = 0;
  bool has_flags = false;
  bool has_time = false;
  bool is_counter = false;  // the time is a plain number, in no known unit
};

// For the usual and the latency layout, from the kernel or trace-cmd. Returns what follows the time.
std::optional<std::string_view> parse_event_line(std::string_view line, LineHead& head);

struct GraphLine {
  enum class Kind : uint8_t { entry, leaf, exit, comment, interrupt_arrow };

  Kind kind = Kind::entry;
  std::string_view text;  // the function, which an exit may lack, or the comment
  uint32_t depth = 0;
  std::optional<uint64_t> duration_ns;
  std::optional<uint64_t> return_value;
  bool has_columns = false;  // without any, the line could as well be source code
};

// For function_graph with any of its columns. It adds to `head` what they say.
std::optional<GraphLine> parse_graph_line(std::string_view line, LineHead& head);

// " 1)  bash-62  =>  <idle>-0", between two tasks' parts of a graph.
bool parse_task_switch(std::string_view line, LineHead& from, LineHead& to);

// "CPU:1 [LOST 12 EVENTS]", and trace-cmd's "CPU:1 [12 EVENTS DROPPED]".
std::optional<Loss> parse_loss_line(std::string_view line);

// Of the letters, digits, `_` and `.` that the text starts with.
size_t name_length(std::string_view text);

// "name" or "name [module]", from those and from "name+0x4/0x30 <ffffffff81000004>". Empty if it is no function.
std::string_view function_name_in(std::string_view text);

// Decimal, or hexadecimal after 0x; negative values are in two's complement.
std::optional<uint64_t> parse_trace_integer(std::string_view text);

}  // namespace zond
