#include "output/graph_writer.h"

#include "base/units.h"
#include "output/event_line.h"
#include "output/table.h"

namespace zond {
namespace {

constexpr size_t kTaskWidth = 22;

// From here on a closing brace is too far from its opening to go without a name.
constexpr size_t kCallsOnAScreen = 20;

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
    out.put_unsigned(ns % 1000, 3, '0');
    if (digits > 4) out.truncate(out.size() - (digits - 4));
  }
  out.put(" us ");
  out.pad_right(start, 14);
}

}  // namespace

GraphWriter::GraphWriter(Output& output, const TraceInfo& info, GraphColumns columns)
    : output_(output),
      info_(info),
      columns_(columns),
      records_(output, "call",
               {"ts_ns", "cpu", "tid", "comm", "name", "depth", "duration_ns", "self_ns", "off_cpu_ns", "ret"}),
      cpu_width_(std::to_string(std::max(info.cpu_count, 1U) - 1).size()) {}

void GraphWriter::on_tree(const CallTree& tree) {
  output_.format() == Format::text ? write_text(tree) : write_records(tree);
}

void GraphWriter::on_loss(const Loss& loss) {
  if (output_.format() == Format::text) put_loss_line(output_.text(), loss);
}

void GraphWriter::write_records(const CallTree& tree) {
  const std::string_view task_name = info_.tasks.name(tree.tid, tree.calls.front().ts_ns);
  for (const Call& call : tree.calls) {
    if (call.began_earlier) continue;
    const auto known = [&](uint64_t ns) { return call.has_returned() ? std::optional(ns) : std::nullopt; };
    records_.begin().number(call.ts_ns).number(call.cpu).number(tree.tid);
    task_name == "<...>" ? records_.null() : records_.text(task_name);
    records_.text(call.function->name).number(call.depth).number(known(call.duration_ns)).number(known(call.self_ns));
    records_.number(columns_.off_cpu ? known(call.off_cpu_ns) : std::nullopt).number(call.result).end();
  }
}

void GraphWriter::put_header() {
  std::string header = columns_.time ? "#     TIME       " : "#";
  header += " CPU" + std::string(cpu_width_ - 1, ' ');
  if (columns_.task) header += "       TASK/PID          ";
  output_.put_heading(header + "  DURATION                  FUNCTION CALLS");
  has_header_ = true;
}

void GraphWriter::write_text(const CallTree& tree) {
  if (!has_header_) put_header();
  task_.clear();
  task_.put_printable(info_.tasks.name(tree.tid, tree.calls.front().ts_ns));
  task_.put('-');
  task_.put_signed(tree.tid);
  if (!columns_.task && task_.view() != last_task_) {
    last_task_ = task_.view();
    output_.put_heading("# " + last_task_);
  }

  const auto close_down_to = [&](uint32_t depth, size_t next) {
    for (; open_.size() > depth; open_.pop_back()) {
      const Call& call = tree.calls[open_.back()];
      if (call.state == Call::State::goes_on) continue;
      put_line(call, Line::closing, call.began_earlier || next - open_.back() > kCallsOnAScreen);
    }
  };
  for (size_t i = 0; i < tree.calls.size(); ++i) {
    const Call& call = tree.calls[i];
    close_down_to(call.depth, i);
    const bool has_callees = i + 1 < tree.calls.size() && tree.calls[i + 1].depth > call.depth;
    const bool is_leaf = !has_callees && call.has_returned() && !call.began_earlier;
    if (!call.began_earlier) put_line(call, is_leaf ? Line::leaf : Line::opening, false);
    if (!is_leaf) open_.push_back(i);
  }
  close_down_to(0, tree.calls.size());
}

void GraphWriter::put_line(const Call& call, Line line, bool names_closing) {
  TextBuffer& out = output_.text();
  if (columns_.time) {
    put_timestamp(out, line == Line::closing ? call.end_ns : call.ts_ns);
    out.put(" |  ");
  }
  out.put_unsigned(line == Line::closing ? call.end_cpu : call.cpu, cpu_width_ + 1, ' ');
  out.put(") ");
  if (columns_.task) {
    const size_t start = out.size();
    out.fill(' ', (kTaskWidth - std::min(kTaskWidth, task_.size())) / 2);
    out.put(task_.view());
    out.pad_right(start, kTaskWidth);
    out.put(" | ");
  }
  line != Line::opening&& call.has_returned() ? put_duration(out, call.duration_ns) : out.fill(' ', 14);
  out.put('|');
  out.fill(' ', 2 + 2 * call.depth);

  if (line == Line::closing) {
    out.put('}');
  } else {
    out.put_printable(call.function->name);
    if (!call.function->module.empty()) {
      out.put(" [");
      out.put_printable(call.function->module);
      out.put(']');
    }
    out.put(line == Line::leaf ? "();" : "() {");
  }
  if (line != Line::opening)
    put_comment(call, line == Line::closing && (names_closing || call.result || !call.has_returned()));
  out.put('\n');
  output_.flush_if_full();
}

void GraphWriter::put_comment(const Call& call, bool with_name) {
  const bool was_off_cpu = columns_.off_cpu && call.off_cpu_ns > 0;
  if (!with_name && !call.result && !was_off_cpu) return;
  TextBuffer& out = output_.text();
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

void write_call_summary(Output& output, const CallSummary& summary, bool with_off_cpu) {
  if (output.format() != Format::text) {
    RecordWriter records(output, "node", {"name", "depth", "hits", "total_ns", "self_ns", "off_cpu_ns"});
    for (const SummaryNode& node : summary.nodes()) {
      records.begin().text(node.name).number(node.depth).number(node.hits).number(node.total_ns).number(node.self_ns);
      if (with_off_cpu) records.number(node.off_cpu_ns);
      records.end();
    }
    return;
  }

  std::vector<Table::Column> columns = {{"Hit"}, {"Total"}, {"Self"}};
  if (with_off_cpu) columns.push_back({"Off-CPU"});
  columns.push_back({"Function", Table::Align::left});
  Table table(columns);
  for (const SummaryNode& node : summary.nodes()) {
    std::vector cells = {std::to_string(node.hits), describe_duration(node.total_ns), describe_duration(node.self_ns)};
    if (with_off_cpu) cells.push_back(node.off_cpu_ns == 0 ? "-" : describe_duration(node.off_cpu_ns));
    cells.push_back(std::string(2 * node.depth, ' ') += node.name);
    table.add(std::move(cells));
  }
  table.print(output);
}

}  // namespace zond
