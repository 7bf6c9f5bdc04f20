#include "analysis/hit_assembler.h"

#include <algorithm>

namespace zond {
namespace {

// Deeper than any kernel stack allows, so what lies below it has lost its exit.
constexpr size_t kMostOpenCalls = 1024;

}  // namespace

HitAssembler::HitAssembler(const TraceInfo& info, const std::vector<uint32_t>& cpus, HitSink& sink)
    : info_(info), sites_(info), sink_(sink) {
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

void HitAssembler::on_task_end(Tid tid) {
  tasks_.erase(tid);
  last_task_ = {0, nullptr};
}

void HitAssembler::on_loss(const Loss& loss) {
  gap_end_ns_ = std::max(gap_end_ns_, loss.until_ns);
  sink_.on_loss(loss);
}

void HitAssembler::on_event(const Event& event) {
  if (const auto [site, role] = sites_.find(event); site != nullptr) {
    ++record_count_;
    if (role == ProbeEvent::Role::entry) {
      on_entry(event, *site);
    } else if (role == ProbeEvent::Role::exit) {
      on_exit(event, *site);
    } else if (is_on_chosen_cpu(event) && passes(*site, {&event})) {
      deliver({&event, site});
    }
  }
  sink_.on_record(event);
}

void HitAssembler::on_entry(const Event& event, const Site& site) {
  Task& task = task_of(event);
  if (task.depth == kMostOpenCalls) {
    std::rotate(task.calls.begin(), task.calls.begin() + kMostOpenCalls / 2, task.calls.end());
    task.depth -= kMostOpenCalls / 2;
  }
  if (task.depth == task.calls.size()) task.calls.emplace_back();
  OpenCall& call = task.calls[task.depth++];
  call.site = &site;
  call.entry = event;
  call.bytes = event.data;
  call.is_wanted = is_on_chosen_cpu(event) && (site.is_decided_at_exit() || passes(site, {&event, &event}));
  if (call.is_wanted && !site.is_decided_at_exit()) deliver({&event, &site, Hit::Phase::entry});
}

void HitAssembler::on_exit(const Event& event, const Site& site) {
  Task& task = task_of(event);
  size_t depth = task.depth;
  while (depth > 0 && task.calls[depth - 1].site != &site) --depth;
  OpenCall* call = depth > 0 ? &task.calls[depth - 1] : nullptr;
  if (call != nullptr) task.depth = depth - 1;

  // After a gap the open entry may be another call's. function_graph's exit has its own times, and needs no entry.
  const bool times_itself = event.format->kind == EventKind::graph_exit && !info_.graph_hides_sleep;
  if (call != nullptr && call->entry.ts_ns < gap_end_ns_ && !times_itself) call = nullptr;

  Hit hit{&event, &site, Hit::Phase::exit};
  if (call != nullptr) {
    call->entry.data = call->bytes;
    hit.entry = &call->entry;
    hit.duration_ns = times_itself ? sites_.tracer_fields().duration_of(event)
                                   : event.ts_ns - std::min(event.ts_ns, call->entry.ts_ns);
  }
  const bool is_wanted = call != nullptr ? call->is_wanted : is_on_chosen_cpu(event);
  const bool was_tested = call != nullptr && !site.is_decided_at_exit();
  if (is_wanted && (was_tested || passes(site, {&event, hit.entry, hit.duration_ns}))) deliver(hit);
}

void HitAssembler::deliver(const Hit& hit) {
  if (hit.site->index >= hit_sites_.size()) hit_sites_.resize(hit.site->index + 1);
  hit_sites_[hit.site->index] = hit.site;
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
