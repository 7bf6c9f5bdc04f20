#include "analysis/hit_assembler.h"

#include <algorithm>

namespace zond {
namespace {

// Deeper than any kernel stack allows, so what lies below it has lost its exit.
constexpr size_t kMostOpenCalls = 1024;

bool is_system_call(const Site& site) {
  return site.probe != nullptr && site.probe->display == ProbeEvent::Display::values;
}

}  // namespace

HitAssembler::HitAssembler(const TraceInfo& info, const std::vector<uint32_t>& cpus, HitSink& sink)
    : info_(info), sites_(info), sink_(sink), user_stack_format_(info.formats.find(kUserStackSystem, kUserStackEvent)) {
  for (const ProbeEvent& probe : info.probes) {
    if (probe.event == kPathCopyEvent) path_copy_ = info.formats.find(probe.system, probe.event);
  }
  for (const uint32_t cpu : cpus) {
    cpus_.resize(std::max<size_t>(cpus_.size(), cpu + 1));
    cpus_[cpu] = true;
  }
}

HitAssembler::Task& HitAssembler::task_of(const Event& event) {
  const int64_t key = event.task_key();
  if (last_task_.first != key) last_task_ = {key, &tasks_[key]};
  return *last_task_.second;
}

// A goroutine is known by its address, which is far from any task's id.
HitAssembler::Task& HitAssembler::caller_of(const Event& event, const Site& site, uint64_t key) {
  const bool is_goroutine = site.entry_key != nullptr && site.probe->pairing == ProbeEvent::Pairing::by_goroutine;
  return is_goroutine ? tasks_[static_cast<int64_t>(key ^ (uint64_t{1} << 62))] : task_of(event);
}

void HitAssembler::on_path_copy(const Event& event) {
  const Field* result = path_copy_->find("result");
  const Field* address = path_copy_->find("address");
  const Field* text = path_copy_->find("text");
  if (result == nullptr || address == nullptr || text == nullptr || !is_plausible_pointer(*result, event.data)) return;
  Task& task = task_of(event);
  for (size_t depth = 0; depth < task.depth; ++depth) {
    for (const TypedValue& value : task.calls[depth].site->entry_values) {
      value.fill_in_path(task.calls[depth].bytes, address->integer(event.data), text->string(event.data));
    }
  }
}

void HitAssembler::on_user_stack(const Event& event) {
  if (!user_stack_of(event)) user_stack_.clear();
  user_stack_owner_ = {event.ts_ns, event.tid};
  if (const Field* frames = event.format->find("frames")) user_stack_ += frames->string(event.data);
}

std::optional<std::string_view> HitAssembler::user_stack_of(const Event& event) const {
  return user_stack_owner_ == std::pair(event.ts_ns, event.tid) ? std::optional<std::string_view>(user_stack_)
                                                                : std::nullopt;
}

void HitAssembler::on_task_end(Tid tid) {
  tasks_.erase(tid);
  last_task_ = {0, nullptr};
}

void HitAssembler::on_loss(const Loss& loss) {
  gap_end_ns_ = std::max(gap_end_ns_, loss.until_ns);
  sink_.on_loss(loss);
}

void HitAssembler::on_event(const Event& event) {
  if (event.format == user_stack_format_) return on_user_stack(event);
  if (event.format == path_copy_) on_path_copy(event);
  if (const auto [site, role] = sites_.find(event); site != nullptr) {
    ++record_count_;
    if (role == ProbeEvent::Role::entry) {
      on_entry(event, *site);
    } else if (role == ProbeEvent::Role::exit) {
      on_exit(event, *site);
    } else if (is_on_chosen_cpu(event) && passes(*site, {&event})) {
      deliver({.event = &event, .site = site, .user_stack = user_stack_of(event)});
    }
  }
  sink_.on_record(event);
}

void HitAssembler::on_entry(const Event& event, const Site& site) {
  const uint64_t key = site.entry_key != nullptr ? site.entry_key->integer(event.data) + site.probe->key_offset : 0;
  Task& task = caller_of(event, site, key);
  if (task.depth == kMostOpenCalls) {
    std::rotate(task.calls.begin(), task.calls.begin() + kMostOpenCalls / 2, task.calls.end());
    task.depth -= kMostOpenCalls / 2;
  }
  if (task.depth == task.calls.size()) task.calls.emplace_back();
  OpenCall& call = task.calls[task.depth++];
  call.site = &site;
  call.entry = event;
  if (call.bytes.size() != event.data.size()) call.bytes.resize(event.data.size());
  event.data.copy(call.bytes.data(), event.data.size());
  call.frame = key;
  if (user_stack_format_ != nullptr) call.user_stack = user_stack_of(event);
  call.is_wanted = is_on_chosen_cpu(event) && (site.is_decided_at_exit() || passes(site, {&event, &event}));
  if (call.is_wanted && !site.is_decided_at_exit())
    deliver({.event = &event, .site = &site, .phase = Hit::Phase::entry, .user_stack = user_stack_of(event)});
}

// The calls above it have lost their exits, but for those that end at this same moment and have yet to say so:
// another probe's of the same call, or that of a function that it has jumped to.
HitAssembler::OpenCall& HitAssembler::close_call(Task& task, size_t index) {
  const uint64_t frame = task.calls[index].frame;
  const bool can_share_its_end = frame != 0 || is_system_call(*task.calls[index].site);
  for (; index + 1 < task.depth && task.calls[index + 1].frame == frame && can_share_its_end; ++index) {
    std::swap(task.calls[index], task.calls[index + 1]);
  }
  task.depth = index;
  return task.calls[index];
}

void HitAssembler::on_exit(const Event& event, const Site& site) {
  const uint64_t key = site.exit_key != nullptr ? site.exit_key->integer(event.data) + site.exit_key_offset : 0;
  Task& task = caller_of(event, site, key);
  size_t depth = task.depth;
  while (depth > 0 && (task.calls[depth - 1].site != &site || task.calls[depth - 1].frame != key)) --depth;
  // A return instruction also ends calls of other functions, where one jumps to another, and a new task returns from
  // a system call that it never made.
  if (depth == 0 && ((site.exit_key != nullptr && event.format->kind == EventKind::probe) || is_system_call(site)))
    return;
  OpenCall* call = depth > 0 ? &close_call(task, depth - 1) : nullptr;

  // After a gap the open entry may be another call's. function_graph's exit has its own times, and needs no entry.
  const bool times_itself = event.format->kind == EventKind::graph_exit && !info_.graph_hides_sleep;
  if (call != nullptr && call->entry.ts_ns < gap_end_ns_ && !times_itself) call = nullptr;

  Hit hit{&event, &site, Hit::Phase::exit};
  if (call != nullptr) {
    call->entry.data = call->bytes;
    hit.entry = &call->entry;
    if (call->user_stack) hit.user_stack = *call->user_stack;
    hit.duration_ns = times_itself ? sites_.tracer_fields().duration_of(event)
                                   : event.ts_ns - std::min(event.ts_ns, call->entry.ts_ns);
    if (!info_.has_durations) hit.duration_ns.reset();
  }
  const bool is_wanted = call != nullptr ? call->is_wanted : is_on_chosen_cpu(event);
  const bool was_tested = call != nullptr && !site.is_decided_at_exit();
  if (is_wanted && (was_tested || passes(site, {&event, hit.entry, hit.duration_ns}))) deliver(hit);
}

void HitAssembler::deliver(const Hit& hit) {
  if (hit.site->index >= hit_sites_.size()) hit_sites_.resize(hit.site->index + 1);
  if (hit_sites_[hit.site->index] == nullptr) hit_sites_[hit.site->index] = hit.site;
  sink_.on_hit(hit);
}

std::set<std::string> HitAssembler::what_was_hit() const {
  std::set<std::string> hit;
  for (const Site* site : hit_sites_) {
    if (site != nullptr) hit.insert({site->name, site->typed});
  }
  return hit;
}

}  // namespace zond
