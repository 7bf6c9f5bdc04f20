#include "analysis/counts/graph_call_counter.h"

namespace zond {

bool GraphCallCounter::can_count(const TraceInfo& info, HitAssembler& assembler) {
  const auto has_condition = [](const ProbeEvent& probe) {
    return chooses_functions(probe) && !probe.condition.empty();
  };
  const auto is_paired = [](const HitSite& site) { return site.entry_format != nullptr; };
  return !info.graph_hides_sleep && std::ranges::none_of(info.probes, has_condition) &&
         std::ranges::none_of(assembler.sites().all(), is_paired);
}

GraphCallCounter::GraphCallCounter(const TraceInfo& info, HitAssembler& assembler, BatchWorker<CountedHit>& calls)
    : EventStage(assembler), has_durations_(info.has_durations), sites_(assembler.sites()), calls_(calls) {}

[[gnu::always_inline]] inline GraphCallCounter::Task& GraphCallCounter::task_of(const Event& event) {
  return recent_tasks_.get(event, [&](int64_t key) -> Task& { return tasks_[key]; });
}

void GraphCallCounter::add_untimed(const OpenCall& call) { calls_.add(call.site, call.cpu, false, 0U, 0U); }

[[gnu::always_inline]] inline void GraphCallCounter::enter(const Event& event, uint64_t address) {
  const HitSite* site = sites_.function_at(address);
  if (site == nullptr) return;
  ++record_count_;
  Task& task = task_of(event);
  if (task.calls.size() == HitAssembler::kMostOpenCalls) [[unlikely]] {
    add_untimed(task.calls.front());
    task.calls.erase(task.calls.begin());
  }
  OpenCall& call = task.calls.emplace_back();
  call.address = address;
  call.site = site;
  call.nested_ns = task.nested_ns;
  call.cpu = event.cpu;
}

// They have lost their exits. False if the function has no open call.
bool GraphCallCounter::close_calls_within(Task& task, uint64_t address) {
  if (std::ranges::find(task.calls, address, &OpenCall::address) == task.calls.end()) {
    record_count_ += sites_.function_at(address) != nullptr ? 1 : 0;
    return false;
  }
  for (; task.calls.back().address != address; task.calls.pop_back()) add_untimed(task.calls.back());
  return true;
}

[[gnu::always_inline]] inline void GraphCallCounter::leave(const Event& event, uint64_t address) {
  Task& task = task_of(event);
  if (task.calls.empty() || task.calls.back().address != address) [[unlikely]] {
    if (!close_calls_within(task, address)) return;
  }
  ++record_count_;
  const OpenCall& call = task.calls.back();
  const std::optional<uint64_t> timed = has_durations_ ? sites_.tracer_fields().duration_of(event) : std::nullopt;
  const uint64_t duration_ns = timed.value_or(0);
  const uint64_t self_ns = duration_ns - std::min(duration_ns, task.nested_ns - call.nested_ns);
  task.nested_ns += self_ns;
  calls_.add(call.site, call.cpu, timed.has_value(), duration_ns, self_ns);
  task.calls.pop_back();
}

void GraphCallCounter::on_events(std::span<const Event> events) {
  const TracerFields& fields = sites_.tracer_fields();
  for (const Event& event : events) {
    if (event.format->kind == EventKind::graph_entry) {
      enter(event, value_of(fields.entry_function, event));
    } else if (event.format->kind == EventKind::graph_exit) {
      leave(event, value_of(fields.exit_function, event));
    } else {
      next_.on_event(event);
    }
  }
}

void GraphCallCounter::end_task(Tid tid) {
  recent_tasks_.forget();
  if (auto task = tasks_.extract(tid)) {
    for (const OpenCall& call : task.mapped().calls) add_untimed(call);
  }
}

void GraphCallCounter::on_task_change(const TaskChange& change) {
  if (change.kind == TaskChange::Kind::exit || change.old_tid != change.tid) end_task(change.tid);
  if (change.kind == TaskChange::Kind::exec) follow_exec(tasks_, change);
  next_.on_task_change(change);
}

void GraphCallCounter::on_task_end(Tid tid) {
  end_task(tid);
  next_.on_task_end(tid);
}

void GraphCallCounter::on_end() {
  for (const auto& [key, task] : tasks_) {
    for (const OpenCall& call : task.calls) add_untimed(call);
  }
  next_.on_end();
}

}  // namespace zond
