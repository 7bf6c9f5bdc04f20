#include "output/graph_lines.h"

#include "base/strings.h"
#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kTaskWidth = 22;
constexpr size_t kDurationWidth = 14;
constexpr ptrdiff_t kPrefetched = 8;  // lines ahead

char delay_mark(uint64_t ns) {
  size_t decade = 0;
  for (uint64_t limit = 10 * kMicrosecond; ns > limit && decade < 6; limit *= 10) ++decade;
  return " +!#*@$"[decade];
}

// "+ 12.345 us   ": microseconds with as many decimals as seven digits leave room for.
char* write_duration(char* start, uint64_t ns) {
  start[0] = delay_mark(ns);
  start[1] = ' ';
  char* at = write_unsigned(start + 2, ns / 1000);
  const size_t digits = at - start - 2;
  if (digits < 7) {
    *at = '.';
    at = write_three_digits(at + 1, ns % 1000) - (digits > 4 ? digits - 4 : 0);
  }
  std::copy_n(" us             ", 16, at);
  return std::max(start + kDurationWidth, at + 4);
}

char* write_spaces(char* at, size_t count) {
  for (size_t done = 0; done < count; done += 32) std::memset(at + done, ' ', 32);
  return at + count;
}

}  // namespace

GraphLinePrinter::GraphLinePrinter(const TraceInfo& info, GraphColumns columns)
    : columns_(columns),
      has_durations_(info.has_durations),
      untimed_from_ns_(info.untimed_from_ns),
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

[[gnu::flatten]] void GraphLinePrinter::operator()(const GraphLines& lines, TextBuffer& out) {
  using Kind = GraphLines::Kind;
  std::string_view texts = lines.texts.view();
  for (const GraphLines::Line& line : lines.lines) {
    // Another core has decided the lines, so their functions are not in this one's cache.
    if (lines.lines.data() + lines.lines.size() - &line > kPrefetched)
      __builtin_prefetch((&line)[kPrefetched].call.function);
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
      put_call(out, line.call, line.kind, text);
    }
  }
}

[[gnu::noinline]] void GraphLinePrinter::set_task(std::string_view task) {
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
  const size_t indent = 2 + 2 * size_t{call.depth};
  char* at = out.reserve(TimestampPrinter::kRoom + task_column_.room() + indent + 4 * kDigitsRoom);
  if (columns_.time) {
    const uint64_t ts_ns = is_closing ? call.end_ns : call.ts_ns;
    at = std::copy_n(" |  ", 4,
                     ts_ns < untimed_from_ns_ ? times_.write(at, ts_ns) : std::copy_n("           ?", 12, at));
  }
  const uint32_t cpu = is_closing ? call.end_cpu : call.cpu;
  const size_t cpu_digits = cpu < 10 ? 1 : cpu < 100 ? 2 : cpu < 1000 ? 3 : 4;
  at = write_unsigned(write_spaces(at, cpu_width_ + 1 - std::min(cpu_width_, cpu_digits)), cpu);
  at = task_column_.write(at);
  const bool shows_duration = kind != Kind::opening && call.has_returned() && has_durations_;
  at = shows_duration ? write_duration(at, call.duration_ns) : write_spaces(at, kDurationWidth);
  *at = '|';
  out.commit(write_spaces(at + 1, indent));
}

void GraphLinePrinter::put_call(TextBuffer& out, const Call& call, GraphLines::Kind kind, std::string_view text) const {
  using Kind = GraphLines::Kind;
  const std::string_view arguments = text.empty() ? text : take_until(text, '\n');
  if (kind == Kind::opening || kind == Kind::leaf) {
    out.put_printable(call.function->name);
    if (!call.function->module.empty()) {
      out.put(" [");
      out.put_printable(call.function->module);
      out.put(']');
    }
    out.put('(');
    if (!arguments.empty()) out.put(arguments);
    if (kind == Kind::opening) return text.empty() ? out.put(") {\n") : out.put(") { /*" + std::string(text) + " */\n");
    out.put(");");
    if (call.result || columns_.off_cpu || !text.empty()) put_comment(out, call, false, text);
  } else {
    out.put('}');
    const bool with_name = kind == Kind::named_closing || call.result || !call.has_returned() || !text.empty();
    if (with_name || columns_.off_cpu) put_comment(out, call, with_name, text);
  }
  out.put('\n');
}

[[gnu::noinline]] void GraphLinePrinter::put_comment(TextBuffer& out, const Call& call, bool with_name,
                                                     std::string_view remark) const {
  const bool was_off_cpu = columns_.off_cpu && call.off_cpu_ns > 0;
  if (!with_name && !call.result && !was_off_cpu && remark.empty()) return;
  out.put(" /*");
  if (with_name) {
    out.put(' ');
    out.put_printable(call.function->name);
  }
  if (call.result && call.function->site == nullptr) {
    const bool is_error = *call.result < 0 && *call.result >= -4095;
    out.put(is_error ? " = " : " = 0x");
    is_error ? out.put_signed(*call.result) : out.put_hex(*call.result);
  }
  out.put(remark);
  if (was_off_cpu) out.put(" off-cpu " + describe_duration(call.off_cpu_ns));
  if (call.unfinished()) out.put(call.state == Call::State::unwound ? " was unwound" : " has not returned");
  if (call.state == Call::State::untimed) out.put(" is not timed");
  if (call.state == Call::State::cut) out.put(" is cut short by lost events");
  out.put(" */");
}

}  // namespace zond
