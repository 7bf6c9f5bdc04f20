#include "analysis/hits/hit_assembler.h"

#include <tuple>

#include "base/units.h"
#include "decode/activity_events.h"
#include "decode/stack_record.h"

namespace zond {
namespace {

using Pairing = ProbeEvent::Pairing;

bool is_system_call(const HitSite& site) {
  return site.probe != nullptr && site.probe->display == ProbeEvent::Display::values;
}

// With braces, GCC would first clear all of it with a string instruction, which takes longer than the rest of a hit.
[[gnu::always_inline]] inline Hit make_hit(const Event& event, const HitSite& site, Hit::Phase phase) {
  Hit hit;
  hit.event = &event;
  hit.site = &site;
  hit.phase = phase;
  return hit;
}

}  // namespace

HitAssembler::HitAssembler(const TraceInfo& info, const std::vector<uint32_t>& cpus, HitSink& sink)
    : info_(info), sites_(info), sink_(sink) {
  for (const ProbeEvent& probe : info.probes) {
    if (probe.event == kUnwindingEvent) unwinding_ = info.formats.find(probe.system, probe.event);
  }
  for (const uint32_t cpu : cpus) {
    cpus_.resize(std::max<size_t>(cpus_.size(), cpu + 1));
    cpus_[cpu] = true;
  }
  if (std::ranges::any_of(sites_.all(), &HitSite::is_span_side))
    spans_.emplace(info, sites_, [this](const Hit& span) { deliver(span); });
}

HitAssembler::Task& HitAssembler::task_of(const Event& event) {
  return recent_tasks_.get(event, [&](int64_t key) -> Task& { return tasks_[key]; });
}

// An entry's stack is kept for the case that the call never returns.
void HitAssembler::on_kernel_stack(const Event& event) {
  if (spans_) spans_->on_kernel_stack(event);
  const auto task = tasks_.find(event.task_key());
  if (task == tasks_.end() || task->second.calls.depth() == 0) return;
  OpenCall& call = task->second.calls.top();
  if (!call.stack.empty() || call.entry.context_level() != event.context_level()) return;
  for_each_frame(event, [&](uint64_t address) { call.stack.push_back(address); });
}

void HitAssembler::end_task(Tid tid) {
  auto task = tasks_.extract(tid);
  recent_tasks_.forget();
  if (!task) return;
  std::vector<OpenCall> calls;
  while (task.mapped().calls.depth() > 0) calls.push_back(std::move(task.mapped().calls.pop()));
  if (const auto process = processes_.find(task.mapped().process); process != processes_.end()) {
    take_calls(process->second, tid, calls);
    if (process->second.calls.empty() && process->second.goroutines.empty()) processes_.erase(process);
  }
  abandon(std::move(calls), Unfinished::exited);
}

void HitAssembler::on_task_change(const TaskChange& change) {
  now_ns_ = std::max(now_ns_, change.ts_ns);
  if (spans_) spans_->on_task_change(change);
  if (change.kind == TaskChange::Kind::exit) return end_task(change.tid);

  // The old program's calls are gone, and those in the kernel go on.
  if (auto process = processes_.extract(change.tid)) {
    std::vector<OpenCall> calls;
    take_calls(process.mapped(), std::nullopt, calls);
    abandon(std::move(calls), Unfinished::exited);
  }
  if (change.old_tid != change.tid) end_task(change.tid);
  follow_exec(tasks_, change);
  recent_tasks_.forget();
}

void HitAssembler::on_task_end(Tid tid) {
  end_task(tid);
  if (spans_) spans_->on_task_end(tid, now_ns_);
  sink_.on_task_end(tid);
}

void HitAssembler::on_time(uint64_t ts_ns) {
  now_ns_ = std::max(now_ns_, ts_ns);
  sink_.on_time(ts_ns);
}

void HitAssembler::on_end() {
  std::vector<OpenCall> calls;
  for (auto& [key, task] : tasks_) {
    while (task.calls.depth() > 0) calls.push_back(std::move(task.calls.pop()));
  }
  for (auto& [id, process] : processes_) take_calls(process, std::nullopt, calls);
  abandon(std::move(calls), Unfinished::running);
  if (spans_) spans_->on_end(now_ns_);
  sink_.on_end();
}

void HitAssembler::on_loss(const Loss& loss) {
  gap_end_ns_ = std::max(gap_end_ns_, loss.until_ns);
  if (spans_) spans_->on_loss(loss);
  sink_.on_loss(loss);
}

inline void HitAssembler::on_match(const Event& event, const HitSiteTable::Match& match) {
  const HitSite& site = *match.site;
  if (match.role == ProbeEvent::Role::entry) return on_entry(event, site);
  if (match.role == ProbeEvent::Role::exit) return on_exit(event, site);
  if (is_on_chosen_cpu(event, site) && passes(site, {&event})) on_moment(event, site);
}

void HitAssembler::on_event(const Event& event) {
  now_ns_ = event.ts_ns;
  if (user_stacks_.takes(event)) return;
  if (const HitSiteTable::Match first = sites_.find(event); first.site != nullptr) {
    ++record_count_;
    for (const HitSiteTable::Match* match = &first; match != nullptr; match = match->next) on_match(event, *match);
  } else if (const GraphPlaceFields* fields = sites_.graph_place_of(event)) {
    ++record_count_;
    on_graph_place(event, *fields);
  } else if (late_values_.takes(event)) {
    late_values_.fill_in(event, task_of(event).calls);
  } else if (event.format == unwinding_) {
    on_unwinding(event);
  } else if (event.format->kind == EventKind::kernel_stack) {
    on_kernel_stack(event);
  }
  sink_.on_record(event);
}

void HitAssembler::on_moment(const Event& event, const HitSite& site) {
  const HeldStack stack =
      site.stack_field != nullptr ? stack_in_field(*site.stack_field, event.data, info_.stacks) : nullptr;
  Hit hit = make_hit(event, site, Hit::Phase::alone);
  hit.stack = stack.get();
  hit.user_stack = user_stacks_.stack_of(event);
  deliver(hit);
}

OpenCall& HitAssembler::push(CallStack& calls) {
  if (calls.depth() == kMostOpenCalls) abandon(calls.remove(0), std::nullopt);
  return calls.push();
}

// The calls above it have lost their exits, but for those that end at this same moment and have yet to say so:
// another probe's of the same call, or that of a function that it has jumped to.
OpenCall* HitAssembler::close(CallStack& calls, const HitSite& site, uint64_t frame) {
  size_t depth = calls.depth();
  while (depth > 0 && (calls[depth - 1].site != &site || calls[depth - 1].frame != frame)) --depth;
  if (depth == 0) return nullptr;
  const auto shares_its_end = [&](const OpenCall& other) {
    return frame != 0 ? other.frame == frame : is_system_call(site) && is_system_call(*other.site);
  };
  while (calls.depth() > depth && !shares_its_end(calls.top()))
    abandon(calls.pop(), site.pairing == Pairing::by_goroutine ? std::optional(Unfinished::unwound) : std::nullopt);
  return &calls.remove(depth - 1);
}

void HitAssembler::on_entry(const Event& event, const HitSite& site) {
  if (site.pairing != Pairing::by_task) return enter_program(event, site);
  Task& task = task_of(event);
  // A task is in one system call at a time, and some have no exit event, as rt_sigreturn has none.
  const auto is_over = [&](const OpenCall& old) {
    return is_system_call(*old.site) && (old.site == &site || old.entry.ts_ns < task.last_system_call_exit_ns);
  };
  for (size_t index = is_system_call(site) ? task.calls.depth() : 0; index-- > 0;) {
    if (is_over(task.calls[index])) abandon(task.calls.remove(index), std::nullopt);
  }
  begin(push(task.calls), event, site);
}

void HitAssembler::on_exit(const Event& event, const HitSite& site) {
  if (site.pairing == Pairing::by_frame) return leave_frame(event, site);
  if (site.pairing == Pairing::by_goroutine) return leave_goroutine(event, site);
  Task& task = task_of(event);
  if (is_system_call(site)) task.last_system_call_exit_ns = event.ts_ns;
  OpenCall* call = close(task.calls, site, 0);
  // A new task returns from a system call that it never made.
  if (call != nullptr && site.appends_files) return finish(call, late_values_.with_files(*call, event), site);
  if (call != nullptr || !is_system_call(site)) finish(call, event, site);
}

void HitAssembler::begin(OpenCall& call, const Event& entry, const HitSite& site) {
  call.site = &site;
  call.entry = entry;
  call.was_held = site.entry_fields.age != nullptr && site.entry_fields.first_cpu != nullptr;
  if (call.was_held) {
    call.entry.ts_ns -= std::min(entry.ts_ns, site.entry_fields.age->integer(entry.data));
    call.entry.cpu = std::min<uint64_t>(site.entry_fields.first_cpu->integer(entry.data), kMaxCpus - 1);
  }
  if (call.bytes.size() != entry.data.size()) call.bytes.resize(entry.data.size());
  entry.data.copy(call.bytes.data(), entry.data.size());
  call.stack.clear();
  call.used_file.reset();
  call.opened_file.reset();
  call.nested_ns = task_of(entry).nested_ns;
  if (user_stacks_.has_any()) call.user_stack = hold(user_stacks_.stack_of(entry));
  call.is_wanted = is_on_chosen_cpu(call.entry, site) && (site.is_decided_at_exit() || passes(site, {&entry, &entry}));
  if (!call.is_wanted || site.is_decided_at_exit()) return;
  Hit hit = make_hit(entry, site, Hit::Phase::entry);
  hit.user_stack = call.user_stack.get();
  hit.call = &call;
  deliver(hit);
}

void HitAssembler::finish(OpenCall* call, const Event& exit, const HitSite& site) {
  // After a gap the open entry may be another call's. function_graph's exit has its own times, and needs no entry.
  const bool times_itself = exit.format->kind == EventKind::graph_exit && !info_.graph_hides_sleep;
  if (call != nullptr && call->entry.ts_ns < gap_end_ns_ && !times_itself && !call->was_held) call = nullptr;

  Hit hit = make_hit(exit, site, Hit::Phase::exit);
  if (call != nullptr) {
    call->entry.data = call->bytes;
    hit.entry = &call->entry;
    hit.call = call;
    hit.user_stack = call->user_stack.get();
    hit.duration_ns =
        times_itself ? sites_.tracer_fields().duration_of(exit) : info_.time_between(call->entry.ts_ns, exit.ts_ns);
    const Field* has_returned = site.exit_fields.has_returned;
    if (!info_.has_durations || (has_returned != nullptr && has_returned->integer(exit.data) == 0))
      hit.duration_ns.reset();
  }
  const bool is_wanted = call != nullptr ? call->is_wanted : is_on_chosen_cpu(exit, site);
  const bool was_tested = call != nullptr && !site.is_decided_at_exit();
  if (!is_wanted || !(was_tested || passes(site, {&exit, hit.entry, hit.duration_ns}))) return;
  // A span has the stack of its start, and no later record can give it that.
  const HeldStack stack =
      site.is_span_side && call != nullptr && !call->stack.empty() ? info_.stacks.intern(call->stack) : nullptr;
  hit.stack = stack.get();
  if (hit.duration_ns && !site.is_span_side) take_self_time(*call, hit);
  deliver(hit);
}

// An entry that was held back comes after those of its callees, and a goroutine shares its thread with others.
void HitAssembler::take_self_time(const OpenCall& call, Hit& hit) {
  // A call in the kernel stays with its task, even where an exec gives that another id.
  const bool has_moved = call.site->pairing != Pairing::by_task && call.entry.task_key() != hit.event->task_key();
  if (call.was_held || call.site->pairing == Pairing::by_goroutine || has_moved) return;
  uint64_t& nested_ns = task_of(*hit.event).nested_ns;
  hit.self_ns = *hit.duration_ns - std::min(*hit.duration_ns, nested_ns - call.nested_ns);
  nested_ns += *hit.self_ns;
}

// Without `how`, the call has ended unseen.
void HitAssembler::abandon(OpenCall& call, std::optional<Unfinished> how) {
  const HitSite& site = *call.site;
  if (!call.is_wanted || site.exit_format == nullptr) return;
  if (call.jumped_over_ns) how = Unfinished::unwound;
  if (call.entry.ts_ns < gap_end_ns_ && !call.was_held) how.reset();   // Its exit may be among what was lost.
  if (how == Unfinished::exited && is_system_call(site)) how.reset();  // Even SIGKILL lets it return first.

  if (site.appends_files) append_to_record(call.bytes, call.used_file.value_or(""));
  call.entry.data = call.bytes;
  const std::string bytes = info_.formats.without_fields(call.bytes, *site.exit_format);
  Event exit = call.entry;
  exit.ts_ns = std::max(now_ns_, call.entry.ts_ns);
  exit.format = site.exit_format;
  exit.data = bytes;
  Hit hit{.event = &exit, .site = &site, .phase = Hit::Phase::exit, .entry = &call.entry, .call = &call};
  hit.is_recorded = false;
  hit.unfinished = how;
  if (how) hit.open_ns = info_.time_between(call.entry.ts_ns, call.jumped_over_ns.value_or(exit.ts_ns));
  const HeldStack stack = call.stack.empty() ? nullptr : info_.stacks.intern(call.stack);
  hit.stack = stack.get();
  hit.user_stack = call.user_stack.get();
  if (!site.is_decided_at_exit() || passes(site, {&exit, hit.entry, hit.open_ns})) deliver(hit);
}

// Task by task, and the innermost first, as they would have returned.
void HitAssembler::abandon(std::vector<OpenCall> calls, Unfinished how) {
  std::stable_sort(calls.begin(), calls.end(), [](const OpenCall& a, const OpenCall& b) {
    return std::tuple(a.entry.task_key(), b.entry.ts_ns) < std::tuple(b.entry.task_key(), a.entry.ts_ns);
  });
  for (OpenCall& call : calls) abandon(call, how);
}

void HitAssembler::deliver(const Hit& hit) {
  if (hit.site->index >= hit_sites_.size()) hit_sites_.resize(hit.site->index + 1);
  if (hit_sites_[hit.site->index] == nullptr) hit_sites_[hit.site->index] = hit.site;
  hit.site->is_span_side ? spans_->on_side(hit) : sink_.on_hit(hit);
}

std::set<std::string> HitAssembler::what_was_hit() const {
  std::set<std::string> hit;
  for (const HitSite* site : hit_sites_) {
    if (site != nullptr && !(site->is_span_side && site->probe->span.is_end)) hit.insert({site->name, site->typed});
  }
  return hit;
}

}  // namespace zond
