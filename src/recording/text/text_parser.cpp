#include "recording/text/text_parser.h"

#include "base/strings.h"
#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kDeepestTextCall = 1024;
constexpr size_t kMostTextFrames = 256;
constexpr size_t kLargestProfile = 16 * kMebibyte;
constexpr size_t kTraceCmdLabelWidth = 22;  // it pads "name:" to this

// As `grep --color=always` or a terminal's log leaves them.
std::string_view without_colors(std::string_view line, std::string& plain) {
  plain.clear();
  while (!line.empty()) {
    const size_t end = line.starts_with("\x1b[") ? line.find_first_not_of("0123456789;", 2) : line.npos;
    const bool is_color = end != line.npos && (line[end] == 'm' || line[end] == 'K');
    if (!is_color) plain += line.front();
    line.remove_prefix(is_color ? end + 1 : 1);
  }
  return plain;
}

bool starts_html(std::string_view line) {
  return line.starts_with("<!DOCTYPE") || line.starts_with("<!doctype") || line.starts_with("<html");
}

}  // namespace

TextParser::TextParser(TextHandler& handler, const TextForesight& foresight)
    : handler_(handler), takes_bare_lines_(!foresight.has_certain_lines), running_(foresight.first_tasks) {}

ScannedLine::ScannedLine(std::string_view line) : text(line) {
  if (text.starts_with('\xef')) take_prefix(text, "\xef\xbb\xbf");
  while (text.ends_with('\r')) text.remove_suffix(1);
  has_colors = text.find('\x1b') != text.npos;
  body = parse_event_line(text, head);
}

void TextParser::parse(ScannedLine& scanned) {
  ++line_number_;
  if (scanned.has_colors) scanned = ScannedLine(without_colors(scanned.text, plain_line_));
  // Old systrace files hold a JavaScript string.
  if (is_html_ && scanned.text.ends_with("\\n\\"))
    scanned = ScannedLine(scanned.text.substr(0, scanned.text.size() - 3));
  const std::string_view line = scanned.text;
  if (stack_ && parse_frame(line)) return;

  // A graph's comment can hold text that looks like a head, so where there is a graph it is tried first.
  if (remarks_.has_graph && parse_unlabelled(line)) return;
  if (const std::optional<std::string_view>& body = scanned.body) {
    LineHead& head = scanned.head;
    const bool may_be_cpu_column = !head.comm.empty() && is_digit(head.comm[0]) && contains(head.comm, ") ");
    if (may_be_cpu_column && parse_unlabelled(line)) return;
    remarks_.foresight.has_certain_lines = true;
    now_ns_ = head.ts_ns;
    return parse_body(head, *body, false);
  }
  if (!is_html_ && parse_unlabelled(line)) return;
  if (parse_remark(trim(line)) || (is_html_ && !is_in_html_trace_) || remarks_.unparsed++ != 0) return;
  remarks_.first_unparsed_line = line_number_;
  remarks_.first_unparsed = trim(line).substr(0, 80);
}

void TextParser::skip_long_line() {
  ScannedLine stand_in(is_html_ && !is_in_html_trace_ ? "" : "(a line that is too long)");
  parse(stand_in);
}

// The lines of the kernel's function_graph layout.
bool TextParser::parse_unlabelled(std::string_view text) {
  LineHead head;
  if (const std::optional<GraphLine> line = parse_graph_line(text, head);
      line && (line->has_columns || takes_bare_lines_)) {
    if (line->has_columns) remarks_.foresight.has_certain_lines = true;
    if (!line->has_columns) ++remarks_.bare_lines;
    if (const auto running = running_.find(head.cpu); !head.tid && running != running_.end()) {
      head.tid = running->second.tid;
      head.comm = running->second.comm;
    }
    if (!head.has_time) head.ts_ns = now_ns_;
    now_ns_ = head.ts_ns;
    remarks_.has_graph = true;
    take_graph_line(head, *line);
    return true;
  }
  LineHead from;
  LineHead to;
  if (!parse_task_switch(text, from, to)) return false;
  remarks_.foresight.first_tasks.try_emplace(from.cpu,
                                             TextForesight::Task{from.tid.value_or(0), std::string(from.comm)});
  running_[to.cpu] = {to.tid.value_or(0), std::string(to.comm)};
  return true;
}

// Lines that belong to a trace but are no events.
bool TextParser::parse_remark(std::string_view line) {
  if (std::optional<Loss> loss = parse_loss_line(line)) {
    loss->from_ns = loss->until_ns = now_ns_;
    handler_.on_loss(*loss);
    return true;
  }
  if (starts_html(line)) is_html_ = true;
  if (is_html_ && (contains(line, "</script>") || line.ends_with("\";"))) return is_in_html_trace_ = false, true;
  if (line.starts_with("# tracer:")) remarks_.has_header = is_in_html_trace_ = true;
  if (take_prefix(line, "# entries-in-buffer/entries-written: ")) {
    const uint64_t kept = parse_number(take_until(line, '/')).value_or(0);
    const uint64_t written = parse_number(take_until(line, ' ')).value_or(0);
    remarks_.overwritten += written - std::min(kept, written);
    take_until(line, ':');
    remarks_.cpu_count = std::min(parse_number<uint32_t>(line).value_or(0), kMaxCpus);
    return true;
  }
  if (take_prefix(line, "cpus=")) {
    remarks_.cpu_count = std::min(parse_number<uint32_t>(line).value_or(0), kMaxCpus);
    return remarks_.has_header = true;
  }
  return line.starts_with('#') || line.find_first_not_of("- ") == line.npos || line == "TRACE:" ||
         line.starts_with("version = ") || (line.starts_with("CPU ") && line.ends_with(" is empty")) ||
         parse_profile_line(line);
}

// "Function  Hit  Time  Avg  s^2", then "vfs_open  5  38399.99 us  7679.999 us  293071711 us".
bool TextParser::parse_profile_line(std::string_view line) {
  std::vector<std::string>& tables = remarks_.profile_tables;
  const bool is_title = line.starts_with("Function ");
  if (!is_title && tables.empty()) return false;
  const std::vector<std::string_view> words = split_words(line);
  if (is_title && words.size() >= 2 && words[1] == "Hit" && tables.size() < kMaxCpus) {
    tables.emplace_back();
  } else if (tables.empty() || (words.size() != 2 && words.back() != "us") || words.size() < 2 ||
             !parse_number(words[1]) || tables.back().size() > kLargestProfile) {
    return false;
  }
  (tables.back() += line) += '\n';
  return true;
}

void TextParser::parse_body(LineHead& head, std::string_view body, bool is_comment) {
  const size_t length = name_length(body);
  const std::string_view name = body.substr(0, length);
  const std::string_view rest = body.substr(length);
  if (length != 0 && (has_prefix(rest, ": ") || rest == ":")) {
    if (parse_labelled(head, name, body)) return;
    const bool is_padded = length + 2 < kTraceCmdLabelWidth && has_prefix(rest, ":  ") &&
                           rest.find_first_not_of(' ', 1) == kTraceCmdLabelWidth - length;
    if (is_padded) body = ((text_ = name) += ": ") += body.substr(kTraceCmdLabelWidth);
    return handler_.on_event(head, name, body);
  }
  if (has_prefix(name, "sys_") && (rest.starts_with('(') || has_prefix(rest, " -> "))) {
    (name_ = rest[0] == '(' ? "sys_enter_" : "sys_exit_") += name.substr(4);
    return handler_.on_event(head, name_, body);
  }
  if (has_prefix(body, "<stack trace") || has_prefix(body, "<user stack trace"))
    return start_stack(head, body[1] == 'u');
  if (is_comment) return handler_.on_message(head, EventKind::marker, "tracing_mark_write", body);
  if (length != 0 && has_prefix(rest, " <-") && name_length(rest.substr(3)) == rest.size() - 3)
    return handler_.on_function(head, name, rest.substr(3));
  if (!parse_function(head, body)) handler_.on_event(head, kUnnamedTextEvent, body);
}

// The events that are not tracepoints, under the names that the kernel or trace-cmd give them.
bool TextParser::parse_labelled(LineHead& head, std::string_view name, std::string_view body) {
  std::string_view text = body.substr(std::min(name.size() + 2, body.size()));
  if (name == "tracing_mark_write" || name == "0") {
    handler_.on_message(head, EventKind::marker, "tracing_mark_write", text);
  } else if (name == "function") {
    return parse_function(head, trim(text));
  } else if (name == "funcgraph_entry" || name == "funcgraph_exit") {
    const std::optional<GraphLine> line = parse_graph_line(text, head);
    if (!line) return false;
    take_graph_line(head, *line);
  } else if (name == "print" || name == "bprint" || name == "bputs") {
    text = trim(text);
    const std::string_view function = function_name_in(take_until(text, ':'));
    if (function.empty()) return false;
    take_prefix(text, " ");
    handler_.on_message(head, name == "print" ? EventKind::marker : EventKind::bprint, function, text);
  } else if (name == "kernel_stack" || name == "user_stack") {
    start_stack(head, name == "user_stack");
  } else {
    return false;
  }
  return true;
}

// "function <-caller", "function <-- caller" or "function".
bool TextParser::parse_function(const LineHead& head, std::string_view text) {
  size_t arrow = text.find('<');
  if (arrow != text.npos && !text.substr(arrow).starts_with("<-")) arrow = text.find("<-", arrow);
  std::string_view caller = arrow == text.npos ? "" : text.substr(arrow + 2);
  take_prefix(caller, "- ");
  std::string_view function = text.substr(0, arrow);
  if (function.ends_with(' ')) function = trim(function);
  function = function_name_in(function.ends_with(')') ? function.substr(0, function.find('(')) : function);
  if (function.empty()) return false;
  handler_.on_function(head, function, function_name_in(caller.ends_with(' ') ? trim(caller) : caller));
  return true;
}

void TextParser::take_graph_line(LineHead& head, const GraphLine& line) {
  using Kind = GraphLine::Kind;
  if (line.kind == Kind::interrupt_arrow) return;
  if (line.kind == Kind::comment) return parse_body(head, line.text, true);
  if (line.kind == Kind::leaf) {
    handler_.on_call(head, line.text, line.depth);
    const uint64_t called_ns = head.ts_ns;
    if (!head.has_time) now_ns_ = head.ts_ns += line.duration_ns.value_or(0);
    return handler_.on_return(head, {line.text, line.depth, called_ns, line.duration_ns, line.return_value});
  }

  remarks_.has_graph = true;
  const int64_t task = head.tid.value_or(0) != 0 ? *head.tid : -1 - int64_t{head.cpu};
  std::vector<OpenCall>& calls = open_calls_[task];
  while (!calls.empty() && calls.back().depth > line.depth) calls.pop_back();  // Their ends were lost.
  if (line.kind == Kind::exit) {
    take_return(head, line, calls);
  } else {
    if (calls.size() == kDeepestTextCall) calls.erase(calls.begin());
    calls.push_back({std::string(line.text), line.depth, head.ts_ns});
    handler_.on_call(head, line.text, line.depth);
  }
}

void TextParser::take_return(LineHead& head, const GraphLine& line, std::vector<OpenCall>& calls) {
  const uint64_t duration = line.duration_ns.value_or(0);
  TextReturn call{line.text.empty() ? "?" : line.text, line.depth, head.ts_ns - std::min(duration, head.ts_ns),
                  line.duration_ns, line.return_value};
  const bool is_open = !calls.empty() && calls.back().depth == line.depth &&
                       (line.text.empty() || calls.back().function.starts_with(line.text));
  if (is_open) {
    call.function = calls.back().function;
    call.called_ns = calls.back().called_ns;
    if (!head.has_time) now_ns_ = head.ts_ns = std::max(head.ts_ns, call.called_ns + duration);
  }
  handler_.on_return(head, call);
  if (is_open) calls.pop_back();
}

void TextParser::start_stack(const LineHead& head, bool is_user) {
  stack_ = {head, std::string(head.comm), std::string(head.instance), is_user};
}

// " => name", and trace-cmd's "=> name (ffffffff81000000)". Any other line that is not empty ends the stack.
bool TextParser::parse_frame(std::string_view line) {
  line = trim(line);
  if (line.empty() || line == "*/") return true;
  if (!stack_ || !take_prefix(line, "=> ")) return end_stack(), false;
  line = trim(line);
  const std::string_view function = function_name_in(line);
  if (stack_->frames.size() < kMostTextFrames) stack_->frames.emplace_back(function.empty() ? line : function);
  return true;
}

void TextParser::end_stack() {
  if (!stack_) return;
  stack_->head.comm = stack_->comm;
  stack_->head.instance = stack_->instance;
  handler_.on_stack(stack_->head, stack_->is_user, stack_->frames);
  stack_.reset();
}

}  // namespace zond
