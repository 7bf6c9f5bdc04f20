#include "output/graph_writer.h"

#include <fmt/core.h>

#include "analysis/calls/program_calls.h"
#include "base/strings.h"
#include "base/units.h"
#include "output/diagnostics.h"
#include "output/table.h"

namespace zond {
namespace {

constexpr size_t kLinesInABatch = 2048;

// From here on a closing brace is too far from its opening to go without a name.
constexpr size_t kCallsOnAScreen = 20;

void write_summary_rows(Output& output, const CallSummary& summary, SummaryColumns shown) {
  if (output.format() != Format::text) {
    RecordWriter records(output, "node", {"name", "depth", "hits", "total_ns", "self_ns", "off_cpu_ns", "probe_ns"});
    for (const SummaryNode& node : summary.nodes()) {
      records.begin().text(node.name).number(node.depth).number(node.hits).number(node.total_ns).number(node.self_ns);
      shown.off_cpu ? records.number(node.off_cpu_ns) : records.omit();
      node.probe_ns != 0 ? records.number(node.probe_ns) : records.omit();
      records.end();
    }
    return;
  }

  std::vector<Table::Column> columns = {{"Hit"}, {"Total"}, {"Self"}};
  if (shown.off_cpu) columns.push_back({"Off-CPU"});
  if (shown.probes) columns.push_back({"Probes"});
  columns.push_back({"Function", Table::Align::left});
  Table table(columns);
  for (const SummaryNode& node : summary.nodes()) {
    std::vector cells = {std::to_string(node.hits), describe_duration(node.total_ns), describe_duration(node.self_ns)};
    if (shown.off_cpu) cells.push_back(node.off_cpu_ns == 0 ? "-" : describe_duration(node.off_cpu_ns));
    if (shown.probes) cells.push_back(node.probe_ns == 0 ? "-" : describe_duration(node.probe_ns));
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
               origin_keys(info, {"name", "depth", "duration_ns", "self_ns", "off_cpu_ns", "ret", "unfinished",
                                  "open_ns", "fields", "probe_ns"})),
      values_(info),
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
    const auto how = call.unfinished();
    how ? records_.text(name_of(*how)).number(info_.time_between(call.ts_ns, call.end_ns)) : records_.omit().omit();
    const CallDetails* values = tree.values_of(call);
    values != nullptr ? records_.nested([&](JsonWriter& json) { values_.put_json(json, call, *values); })
                      : records_.omit();
    call.function->site != nullptr ? records_.number(tree.probe_ns_of(call)) : records_.omit();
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
      add_call(tree, call,
               call.began_earlier || next - open_.back() > kCallsOnAScreen ? Line::named_closing : Line::closing);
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
    if (!call.began_earlier) add_call(tree, call, is_leaf ? Line::leaf : Line::opening);
    if (!is_leaf) open_.push_back(i);
  }
  close_down_to(0, tree.calls.size());
  if (is_live_) text_.drain();
}

void GraphWriter::add_call(const CallTree& tree, const Call& call, GraphLines::Kind kind) {
  using Line = GraphLines::Kind;
  if (tree.details.empty()) return add_line(call, kind);
  const CallDetails* values = tree.values_of(call);
  call_text_.clear();
  if (values != nullptr && (kind == Line::opening || kind == Line::leaf))
    values_.put_arguments(call_text_, call, *values);
  call_text_.put('\n');
  if (values != nullptr && (kind == Line::opening || kind == Line::leaf)) values_.put_caller(call_text_, call, *values);
  if (values != nullptr && kind != Line::opening) {
    const size_t start = call_text_.size();
    call_text_.put(" = ");
    values_.put_results(call_text_, call, *values);
    if (call_text_.view().substr(start) == " = ") call_text_.truncate(start);
  }
  if (const auto probe_ns = call.depth == 0 && kind != Line::opening ? tree.probe_ns_of(call) : std::nullopt)
    call_text_.put(" probes ~" + describe_duration(*probe_ns));
  add_line(call, kind, call_text_.view());
}

// The lines of one batch are printed apart from the others, so each batch begins by naming its task.
void GraphWriter::add_line(const Call& call, GraphLines::Kind kind, std::string_view text) {
  GraphLines& batch = text_.batch();
  if (batch.empty() && kind != GraphLines::Kind::task) add_line({}, GraphLines::Kind::task, task_.view());
  batch.lines.emplace_back(call, kind, static_cast<uint32_t>(text.size()));
  if (!text.empty()) batch.texts.put(text);
  if (batch.lines.size() < kLinesInABatch) return;
  is_live_ ? text_.drain() : text_.submit();
}

void GraphWriter::add_heading(std::string_view heading) {
  TextBuffer line;
  output_.put_heading(line, heading);
  add_line({}, GraphLines::Kind::finished, line.view());
}

void write_call_summary(Output& output, const CallSummary& summary, SummaryColumns shown) {
  write_summary_rows(output, summary, shown);
  if (summary.calls_left_out() == 0) return;
  tell_user("the summary is full at " + count_of(CallSummary::kMostNodes, "path") + ", and leaves out " +
                count_of(summary.calls_left_out(), "call"),
            "--depth, --exclude and --no-irqs make it smaller");
}

void tell_probe_overhead(const ProbeOverhead& overhead) {
  if (overhead.calls_too_deep > 0) {
    tell_user(fmt::format("left out {} deeper than {} levels", count_of(overhead.calls_too_deep, "call"),
                          ProgramCalls::kDeepestCall));
  }
  if (overhead.hit_ns && overhead.roots_ns > 0) {
    const uint64_t probe_ns = std::min(overhead.hits * *overhead.hit_ns, overhead.roots_ns);
    tell_user(fmt::format("the probes took about {} of the roots' {} ({:.0f}%): {} at {} each",
                          describe_duration(probe_ns), describe_duration(overhead.roots_ns),
                          100.0 * probe_ns / overhead.roots_ns, count_of(overhead.hits, "hit"),
                          describe_duration(*overhead.hit_ns)));
  }
  for (const auto& [name, calls] : overhead.tiny) {
    tell_user(
        fmt::format("{} is tiny and hot: its probes take longer than it does, in {}", name, count_of(calls, "call")),
        fmt::format("--exclude {} removes them", shell_quote(name)));
  }
}

}  // namespace zond
