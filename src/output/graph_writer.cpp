#include "output/graph_writer.h"

#include "base/strings.h"
#include "base/units.h"
#include "output/diagnostics.h"
#include "output/table.h"

namespace zond {
namespace {

constexpr size_t kLinesInABatch = 2048;

// From here on a closing brace is too far from its opening to go without a name.
constexpr size_t kCallsOnAScreen = 20;

void write_summary_rows(Output& output, const CallSummary& summary, bool with_off_cpu) {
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

}  // namespace

GraphWriter::GraphWriter(Output& output, const TraceInfo& info, GraphColumns columns, bool is_live)
    : output_(output),
      info_(info),
      columns_(columns),
      records_(output, "call",
               {"ts_ns", "cpu", "tid", "comm", "name", "depth", "duration_ns", "self_ns", "off_cpu_ns", "ret",
                "unfinished", "open_ns"}),
      is_live_(is_live),
      text_(output, [&info, columns] { return GraphLinePrinter(info, columns); }) {}

void GraphWriter::on_tree(const CallTree& tree) {
  output_.format() == Format::text ? write_text(tree) : write_records(tree);
}

void GraphWriter::on_loss(const Loss& loss) {
  if (output_.format() != Format::text) return;
  TextBuffer line;
  put_loss_line(line, loss);
  add_line({}, GraphLines::Kind::finished, line.view());
  if (is_live_) text_.drain();
}

void GraphWriter::write_records(const CallTree& tree) {
  const std::string_view task_name = info_.tasks.name(tree.tid, tree.calls.front().ts_ns);
  for (const Call& call : tree.calls) {
    if (call.began_earlier || call.state == Call::State::note) continue;
    const auto known = [&](uint64_t ns) {
      return call.has_returned() && info_.has_durations ? std::optional(ns) : std::nullopt;
    };
    begin_with_origin(records_, info_, call.ts_ns, call.cpu, tree.tid, task_name);
    records_.text(call.function->name).number(call.depth).number(known(call.duration_ns)).number(known(call.self_ns));
    records_.number(columns_.off_cpu ? known(call.off_cpu_ns) : std::nullopt).number(call.result);
    if (const auto how = call.unfinished())
      records_.text(name_of(*how)).number(info_.has_times ? std::optional(call.end_ns - call.ts_ns) : std::nullopt);
    records_.end();
  }
}

void GraphWriter::begin_tree(const CallTree& tree) {
  if (!std::exchange(has_header_, true)) add_heading(GraphLinePrinter(info_, columns_).header());
  const uint64_t ts_ns = tree.calls.front().ts_ns;
  if (info_.tasks.still_holds(last_task_, tree.tid, ts_ns)) return;
  last_task_ = info_.tasks.span(tree.tid, ts_ns);
  const std::string before(task_.view());
  task_.clear();
  task_.put_printable(info_.tasks.name(tree.tid, ts_ns));
  task_.put('-');
  tree.tid < 0 ? task_.put('?') : task_.put_signed(tree.tid);
  if (task_.view() == before) return;
  columns_.task ? add_line({}, GraphLines::Kind::task, task_.view()) : add_heading("# " + std::string(task_.view()));
}

void GraphWriter::write_text(const CallTree& tree) {
  using Line = GraphLines::Kind;
  begin_tree(tree);
  const auto close_down_to = [&](uint32_t depth, size_t next) {
    for (; open_.size() > depth; open_.pop_back()) {
      const Call& call = tree.calls[open_.back()];
      if (call.state == Call::State::goes_on) continue;
      add_line(call, call.began_earlier || next - open_.back() > kCallsOnAScreen ? Line::named_closing : Line::closing);
    }
  };
  for (size_t i = 0; i < tree.calls.size(); ++i) {
    const Call& call = tree.calls[i];
    close_down_to(call.depth, i);
    if (call.state == Call::State::note) {
      add_line(call, Line::note, call.function->name);
      continue;
    }
    const bool has_callees = i + 1 < tree.calls.size() && tree.calls[i + 1].depth > call.depth;
    const bool is_leaf = !has_callees && call.has_returned() && !call.began_earlier;
    if (!call.began_earlier) add_line(call, is_leaf ? Line::leaf : Line::opening);
    if (!is_leaf) open_.push_back(i);
  }
  close_down_to(0, tree.calls.size());
  if (is_live_) text_.drain();
}

// The lines of one batch are printed apart from the others, so each batch begins by naming its task.
void GraphWriter::add_line(const Call& call, GraphLines::Kind kind, std::string_view text) {
  GraphLines& batch = text_.batch();
  if (batch.empty() && kind != GraphLines::Kind::task) add_line({}, GraphLines::Kind::task, task_.view());
  batch.lines.push_back({call, kind, static_cast<uint32_t>(text.size())});
  if (!text.empty()) batch.texts.put(text);
  if (batch.lines.size() < kLinesInABatch) return;
  is_live_ ? text_.drain() : text_.submit();
}

void GraphWriter::add_heading(std::string_view heading) {
  TextBuffer line;
  output_.put_heading(line, heading);
  add_line({}, GraphLines::Kind::finished, line.view());
}

void write_call_summary(Output& output, const CallSummary& summary, bool with_off_cpu) {
  write_summary_rows(output, summary, with_off_cpu);
  if (summary.calls_left_out() == 0) return;
  tell_user("the summary is full at " + count_of(CallSummary::kMostNodes, "path") + ", and leaves out " +
                count_of(summary.calls_left_out(), "call"),
            "--depth, --exclude and --no-irqs make it smaller");
}

}  // namespace zond
