#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "recording/text/text_line.h"

namespace zond {

struct TextReturn {
  std::string_view function;
  uint32_t depth = 0;
  uint64_t called_ns = 0;
  std::optional<uint64_t> duration_ns;
  std::optional<uint64_t> value;
};

// Takes what the lines of a text mean. Functions are given as function_name_in() gives them.
class TextHandler {
 public:
  virtual ~TextHandler() = default;

  // `text` is all that the kernel would print for it.
  virtual void on_event(const LineHead& head, std::string_view name, std::string_view text) = 0;
  virtual void on_function(const LineHead& head, std::string_view function, std::string_view caller) = 0;
  virtual void on_call(const LineHead& head, std::string_view function, uint32_t depth) = 0;
  virtual void on_return(const LineHead& head, const TextReturn& call) = 0;
  virtual void on_message(const LineHead& head, EventKind kind, std::string_view function, std::string_view text) = 0;
  virtual void on_stack(const LineHead& head, bool is_user, const std::vector<std::string>& frames) = 0;
  virtual void on_loss(const Loss& loss) = 0;
};

// What only the whole text can tell about its first lines. A first reading finds it for the second.
struct TextForesight {
  struct Task {
    Tid tid = 0;
    std::string comm;
  };

  std::map<uint32_t, Task> first_tasks;  // by CPU: a graph without a task column names them only as they leave
  bool has_certain_lines = false;        // so lines without any column are prose, not a graph
};

// What a text holds besides events.
struct TextRemarks {
  TextForesight foresight;
  uint64_t unparsed = 0;
  uint64_t first_unparsed_line = 0;
  std::string first_unparsed;
  uint64_t bare_lines = 0;  // graph lines without any column
  uint64_t overwritten = 0;
  uint32_t cpu_count = 0;
  bool has_header = false;
  bool has_graph = false;
  std::vector<std::string> profile_tables;
};

// All that can be said of a line without those before it, so that another thread can do that part.
struct ScannedLine {
  explicit ScannedLine(std::string_view line);

  std::string_view text;
  LineHead head;
  std::optional<std::string_view> body;  // if it has the head of an event
  bool has_colors = false;
};

// Reads ftrace text line by line, and keeps what spans lines: open calls, stacks, and each CPU's task.
class TextParser {
 public:
  TextParser(TextHandler& handler, const TextForesight& foresight);

  void parse(ScannedLine& scanned);
  void skip_long_line();
  void finish() { end_stack(); }

  // Whether a new parser could take over from here.
  bool is_between_events() const { return !stack_ && !remarks_.has_graph && !is_html_; }
  TextRemarks& remarks() { return remarks_; }

 private:
  struct OpenCall {
    std::string function;
    uint32_t depth = 0;
    uint64_t called_ns = 0;
  };
  struct OpenStack {
    LineHead head;
    std::string comm;
    std::string instance;
    bool is_user = false;
    std::vector<std::string> frames;
  };

  bool parse_unlabelled(std::string_view line);
  bool parse_remark(std::string_view line);
  bool parse_profile_line(std::string_view line);
  bool parse_frame(std::string_view line);
  void parse_body(LineHead& head, std::string_view body, bool is_comment);
  bool parse_labelled(LineHead& head, std::string_view name, std::string_view body);
  bool parse_function(const LineHead& head, std::string_view text);
  void take_graph_line(LineHead& head, const GraphLine& line);
  void take_return(LineHead& head, const GraphLine& line, std::vector<OpenCall>& calls);
  void start_stack(const LineHead& head, bool is_user);
  void end_stack();

  TextHandler& handler_;
  TextRemarks remarks_;
  bool takes_bare_lines_;
  uint64_t line_number_ = 0;
  uint64_t now_ns_ = 0;
  bool is_html_ = false;
  bool is_in_html_trace_ = false;
  std::map<uint32_t, TextForesight::Task> running_;  // by CPU
  std::unordered_map<int64_t, std::vector<OpenCall>> open_calls_;
  std::optional<OpenStack> stack_;
  std::string plain_line_;
  std::string name_;
  std::string text_;
};

// The name of an event whose line has a head, but no form that is known after it.
constexpr std::string_view kUnnamedTextEvent = "text";

}  // namespace zond
