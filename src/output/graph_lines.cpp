#include "output/graph_lines.h"

#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kTaskWidth = 22;
constexpr size_t kDurationWidth = 14;

char delay_mark(uint64_t ns) {
  size_t decade = 0;
  for (uint64_t limit = 10 * kMicrosecond; ns > limit && decade < 6; limit *= 10) ++decade;
  return " +!#*@$"[decade];
}

// "+ 12.345 us   ": microseconds with as many decimals as seven digits leave room for.
void put_duration(TextBuffer& out, uint64_t ns) {
  const size_t start = out.size();
  out.put(delay_mark(ns));
  out.put(' ');
  out.put_unsigned(ns / 1000);
  const size_t digits = out.size() - start - 2;
  if (digits < 7) {
    out.put('.');
    out.put_digits(ns % 1000, 3);
    if (digits > 4) out.truncate(out.size() - (digits - 4));
  }
  const size_t end = std::max(start + kDurationWidth, out.size() + 4);
  out.put(" us           ");
  out.truncate(end);
}

}  // namespace

GraphLinePrinter::GraphLinePrinter(const TraceInfo& info, GraphColumns columns)
    : columns_(columns),
      has_durations_(info.has_durations),
      cpu_width_(std::to_string(std::max(info.cpu_count, 1U) - 1).size()),
      times_(info) {
  columns_.time = columns.time && info.has_times;
}

std::string GraphLinePrinter::header() const {
  std::string header = columns_.time ? "#     TIME       " : "#";
  header += " CPU" + std::string(cpu_width_ - 1, ' ');
  if (columns_.task) header += "       TASK/PID          ";
  return header + "  DURATION                  FUNCTION CALLS";
}

void GraphLinePrinter::operator()(const GraphLines& lines, TextBuffer& out) {
  using Kind = GraphLines::Kind;
  std::string_view texts = lines.texts.view();
  for (const GraphLines::Line& line : lines.lines) {
    const std::string_view text = texts.substr(0, line.text_size);
    texts.remove_prefix(text.size());
    if (line.kind == Kind::task) {
      set_task(text);
    } else if (line.kind == Kind::finished) {
      out.put(text);
    } else if (line.kind == Kind::note) {
      put_columns(out, line.call, line.kind);
      out.put("/* ");
      out.put(text);
      out.put(" */\n");
    } else {
      put_columns(out, line.call, line.kind);
      put_call(out, line.call, line.kind);
    }
  }
}

void GraphLinePrinter::set_task(std::string_view task) {
  std::string column = ") ";
  if (columns_.task) {
    column.append((kTaskWidth - std::min(kTaskWidth, task.size())) / 2, ' ').append(task);
    column.resize(std::max(column.size(), 2 + kTaskWidth), ' ');
    column += " | ";
  }
  task_column_.assign(column);
}

void GraphLinePrinter::put_columns(TextBuffer& out, const Call& call, GraphLines::Kind kind) {
  using Kind = GraphLines::Kind;
  const bool is_closing = kind == Kind::closing || kind == Kind::named_closing;
  if (columns_.time) {
    times_.put(out, is_closing ? call.end_ns : call.ts_ns);
    out.put(" |  ");
  }
  const uint32_t cpu = is_closing ? call.end_cpu : call.cpu;
  if (cpu_width_ == 1 && cpu < 10) {
    out.put(' ');
    out.put(static_cast<char>('0' + cpu));
  } else {
    out.put_unsigned(cpu, cpu_width_ + 1, ' ');
  }
  out.put(task_column_);
  const bool shows_duration = kind != Kind::opening && call.has_returned() && has_durations_;
  shows_duration ? put_duration(out, call.duration_ns) : out.fill(' ', kDurationWidth);
  out.put('|');
  out.fill(' ', 2 + 2 * call.depth);
}

void GraphLinePrinter::put_call(TextBuffer& out, const Call& call, GraphLines::Kind kind) const {
  using Kind = GraphLines::Kind;
  if (kind == Kind::opening || kind == Kind::leaf) {
    out.put_printable(call.function->name);
    if (!call.function->module.empty()) {
      out.put(" [");
      out.put_printable(call.function->module);
      out.put(']');
    }
    if (kind == Kind::opening) return out.put("() {\n");
    out.put("();");
    put_comment(out, call, false);
  } else {
    out.put('}');
    put_comment(out, call, kind == Kind::named_closing || call.result || !call.has_returned());
  }
  out.put('\n');
}

void GraphLinePrinter::put_comment(TextBuffer& out, const Call& call, bool with_name) const {
  const bool was_off_cpu = columns_.off_cpu && call.off_cpu_ns > 0;
  if (!with_name && !call.result && !was_off_cpu) return;
  out.put(" /*");
  if (with_name) {
    out.put(' ');
    out.put_printable(call.function->name);
  }
  if (call.result) {
    const bool is_error = *call.result < 0 && *call.result >= -4095;
    out.put(is_error ? " = " : " = 0x");
    is_error ? out.put_signed(*call.result) : out.put_hex(*call.result);
  }
  if (was_off_cpu) out.put(" off-cpu " + describe_duration(call.off_cpu_ns));
  if (call.state == Call::State::unfinished) out.put(" has not returned");
  if (call.state == Call::State::cut) out.put(" is cut short by lost events");
  out.put(" */");
}

}  // namespace zond
