#include "ui/index/trace_index.h"

namespace zond {
namespace {

GraphOptions on_recorded_cpus(GraphOptions options, const Recording& recording) {
  options.cpus = recording.facts().cpus;
  return options;
}

}  // namespace

TraceIndex::TraceIndex(std::unique_ptr<Recording> recording, const GraphOptions& options, IndexProgress& progress,
                       uint64_t most_events)
    : source(std::move(recording), {.question = {ExportQuestion()}}),
      info(source.recording().info()),
      hits(info, memory),
      lanes(source.recording().info().tasks, memory),
      flame_builder_(info),
      timeline_(info, lanes),
      walk_(info, on_recorded_cpus(options, source.recording()), *this) {
  walk_.take_calls_as_hits(source.recording().info());
  read(progress, most_events);
  if (event_count == 0) span = {0, 0};
  totals.lost = std::max(totals.lost, lost_);
  statistics.finish();
  summed_counts = statistics.counts().summed_rows();
  cpu_counts = statistics.counts().rows();
  lanes.arrange();
  flame = flame_builder_.flame();
  has_off_cpu = std::ranges::any_of(flame.nodes, [](auto& node) { return node.off_cpu_ns > 0; });
  name_paths();
}

void TraceIndex::read(IndexProgress& progress, uint64_t most_events) {
  struct Reader final : EventStage {
    Reader(TraceIndex& into, IndexProgress& told, uint64_t most)
        : EventStage(into.walk_), index(into), progress(told), most_events(most) {}

    void on_event(const Event& event) override {
      if (index.event_count == most_events) throw StopReading();
      if (++index.event_count % 65536 == 0) {
        progress.events = index.event_count;
        if (progress.is_cancelled) throw StopReading();
      }
      index.span = {std::min(index.span.from_ns, event.ts_ns), std::max(index.span.to_ns, event.ts_ns)};
      index.walk_.on_event(event);
    }

    TraceIndex& index;
    IndexProgress& progress;
    uint64_t most_events;
  } reader(*this, progress, most_events);

  const Ending ending = source.read(reader, [] {});
  totals = ending.totals;
  is_cut_short = ending.is_given_up;
  // The last frame of a running capture is often half written.
  if (!source.recording().facts().is_spool) damage = source.damage();
  walk_.on_end();
}

void TraceIndex::name_paths() {
  std::vector<uint32_t> path = {2166136261};
  for (const FlameNode& node : flame.nodes) {
    uint32_t hash = path[node.depth] * 31 + 1;
    for (const char c : node.name) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619;
    path.resize(node.depth + 1);
    path.push_back(path_ids.emplace_back(hash));
  }
}

void TraceIndex::on_hit(const Hit& hit) {
  statistics.add(hit);
  hits.add(hit);
  timeline_.on_hit(hit);
  if (hit.has_stack()) flame_builder_.add(hit);
}

void TraceIndex::on_tree(const CallTree& tree) {
  flame_builder_.add(tree);
  timeline_.on_tree(tree);
}

void TraceIndex::on_loss(const Loss& loss) {
  ++gaps;
  lost_ += loss.count.value_or(0);
  timeline_.on_loss(loss);
}

}  // namespace zond
