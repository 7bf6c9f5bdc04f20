#include "analysis/trace_walk.h"

#include <algorithm>

namespace zond {
namespace {

GraphOptions for_any_recording(GraphOptions options) {
  options.measures_off_cpu = true;
  options.most_calls_held = kMostRecordedCallsHeld;
  return options;
}

}  // namespace

TraceWalk::TraceWalk(const TraceInfo& info, const GraphOptions& options, TraceSink& sink)
    : sink_(sink),
      trees_(sink),
      hits_(sink),
      stacks_(info, hits_),
      calls_(info, for_any_recording(options), trees_),
      assembler_(info, options.cpus, stacks_),
      has_calls_(may_have_call_trees(info)) {
  first_ = &calls_;
  second_ = &assembler_;
  const auto is_activity = [](const ProbeEvent& probe) { return probe.system == kOwnSystem && probe.begins_a_hit(); };
  if (ActivityFormats(info.formats).has_any() && std::ranges::any_of(info.probes, is_activity))
    profiler_.emplace(info, ProfileQuestion{.of = ProfileOf::recorded}, options.cpus);
  for (const ProbeEvent& probe : info.probes) {
    if (probe.event != "sched_switch") continue;
    context_switch_ = probe.role == ProbeEvent::Role::context ? info.formats.find(probe.system, probe.event) : nullptr;
  }
}

void TraceWalk::on_event(const Event& event) {
  const EventKind kind = event.format->kind;
  if (kind != EventKind::graph_entry && kind != EventKind::graph_exit) assembler_.on_event(event);
  if (has_calls_) calls_.on_event(event);
  if (event.format == context_switch_) sink_.on_context_switch(event);
  if (profiler_) profiler_->sink().on_event(event);
}

void TraceWalk::on_task_change(const TaskChange& change) {
  EventFork::on_task_change(change);
  if (profiler_) profiler_->sink().on_task_change(change);
}

void TraceWalk::on_time(uint64_t ts_ns) {
  EventFork::on_time(ts_ns);
  if (profiler_) profiler_->sink().on_time(ts_ns);
}

void TraceWalk::on_end() {
  EventFork::on_end();
  if (profiler_) sink_.on_profile(profiler_->take_all());
  sink_.on_end();
}

}  // namespace zond
