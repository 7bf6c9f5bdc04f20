#include "ui/index/trace_index.h"

#include <algorithm>

namespace zond {
namespace {

struct EnoughIndexed {};

GraphOptions on_recorded_cpus(GraphOptions options, const Recording& recording) {
  options.cpus = recording.facts().cpus;
  return options;
}

}  // namespace

TraceIndex::TraceIndex(std::unique_ptr<Recording> source, const GraphOptions& options, IndexProgress& progress,
                       uint64_t most_events)
    : recording(std::move(source)),
      info(recording->info()),
      hits(info, memory),
      lanes(recording->info().tasks, memory),
      flame_builder_(info),
      timeline_(info, lanes),
      walk_(info, on_recorded_cpus(options, *recording), *this) {
  walk_.take_calls_as_hits(recording->info());
  read(progress, most_events);
  if (event_count == 0) span = {0, 0};
  totals.lost = std::max(totals.lost, lost_);
  statistics.finish();
  summed_counts = statistics.counts().summed_rows();
  cpu_counts = statistics.counts().rows();
  lanes.arrange();
  flame = flame_builder_.flame();
  has_off_cpu = std::any_of(flame.nodes.begin(), flame.nodes.end(), [](auto& node) { return node.off_cpu_ns > 0; });
  name_paths();
}

void TraceIndex::read(IndexProgress& progress, uint64_t most_events) {
  struct Reader final : EventSink {
    Reader(TraceIndex& into, IndexProgress& told, uint64_t most) : index(into), progress(told), most_events(most) {}

    void on_event(const Event& event) override {
      if (index.event_count == most_events) throw EnoughIndexed();
      if (++index.event_count % 65536 == 0) {
        progress.events = index.event_count;
        if (progress.is_cancelled) throw EnoughIndexed();
      }
      index.span = {std::min(index.span.from_ns, event.ts_ns), std::max(index.span.to_ns, event.ts_ns)};
      index.walk_.on_event(event);
    }
    void on_loss(const Loss& loss) override { index.walk_.on_loss(loss); }
    void on_task_change(const TaskChange& change) override { index.walk_.on_task_change(change); }
    void on_task_end(Tid tid) override { index.walk_.on_task_end(tid); }

    TraceIndex& index;
    IndexProgress& progress;
    uint64_t most_events;
  } reader(*this, progress, most_events);

  try {
    const ReadResult result = recording->read(reader);
    totals = result.totals;
    // The last frame of a running capture is often half written.
    if (!recording->facts().is_spool) damage = result.damage;
  } catch (const EnoughIndexed&) {
    totals = recording->facts().totals;
    is_cut_short = true;
  }
  if (const auto ended_ns = recording->facts().ended_ns; ended_ns && !is_cut_short) walk_.on_time(*ended_ns);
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
  if (hit.stack || hit.user_stack) flame_builder_.add(hit);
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
