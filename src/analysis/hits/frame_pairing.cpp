// How HitAssembler pairs the calls of programs.
#include "analysis/hits/hit_assembler.h"

namespace zond {
namespace {

constexpr size_t kMostOpenCallsOfProcess = 131'072;

uint64_t value_of(const Field* field, const Event& event) { return field != nullptr ? field->integer(event.data) : 0; }

uint64_t frame_of(const CallFields& fields, const Event& event) {
  return value_of(fields.key, event) + fields.key_offset + value_of(fields.popped, event);
}

// Go moves a stack when it grows, but a frame's distance from the top stays.
uint64_t goroutine_frame_of(const CallFields& fields, const Event& event) {
  return value_of(fields.stack_pointer, event) + fields.key_offset + value_of(fields.popped, event) -
         value_of(fields.stack_top, event);
}

bool may_be_equal(uint64_t one_address, uint64_t another) {
  return one_address == 0 || another == 0 || one_address == another;
}

}  // namespace

HitAssembler::Process& HitAssembler::process_of(const Event& event) {
  Task& task = task_of(event);
  if (!std::exchange(task.has_calls_in_process, true)) {
    const TaskState* state = info_.tasks.find(event.tid, event.ts_ns);
    task.process = state != nullptr && state->process != 0 ? state->process : event.tid;
  }
  return processes_[task.process];
}

void HitAssembler::enter_frame(const Event& event, const HitSite& site) {
  CallsByFrame& calls = process_of(event).calls;
  const uint64_t frame = frame_of(site.entry_fields, event);
  const uint64_t return_address = value_of(site.entry_fields.return_address, event);

  // A call that has this frame is gone, unless it has jumped here, or is this same call under another probe.
  for (auto at = calls.upper_bound(frame); at != calls.begin() && (--at)->first == frame;) {
    OpenCall& old = at->second;
    const ProbeEvent& probe = *old.site->probe;
    const bool goes_on = !old.jumped_over_ns && may_be_equal(old.return_address, return_address) &&
                         (old.site != &site || probe.jumps_to_itself);
    if (goes_on && old.site == &site) break;  // That one has looked at the rest.
    if (goes_on) continue;
    abandon(old, probe.may_return_unseen ? std::nullopt : std::optional(Unfinished::unwound));
    at = calls.erase(at);
  }
  if (calls.size() == kMostOpenCallsOfProcess) {
    abandon(calls.rbegin()->second, std::nullopt);
    calls.erase(std::prev(calls.end()));
  }
  OpenCall& call = calls.emplace(frame, OpenCall{.frame = frame, .return_address = return_address})->second;
  begin(call, event, site);
}

// Other functions may share a return instruction, and then it finds no call here.
void HitAssembler::leave_frame(const Event& event, const HitSite& site) {
  CallsByFrame& calls = process_of(event).calls;
  const uint64_t frame = frame_of(site.exit_fields, event);
  const uint64_t return_address = value_of(site.exit_fields.return_address, event);
  for (auto at = calls.upper_bound(frame); at != calls.begin() && (--at)->first == frame;) {
    if (at->second.site != &site || !may_be_equal(at->second.return_address, return_address)) continue;
    finish(&at->second, event, site);
    at = calls.erase(at);
    // The kernel's return probe fires once for each call that has this frame, and an instruction once for them all.
    if (event.format->kind == EventKind::return_probe) return;
  }
}

void HitAssembler::on_unwinding(const Event& event) {
  const auto step = static_cast<UnwindingStep>(value_of(event.format->find(kUnwindingStepField), event));
  const uint64_t stack_pointer = value_of(event.format->find(kCallKeyField), event);
  const uint64_t from = std::exchange(task_of(event).unwinding_from, 0);
  if (step == UnwindingStep::begins) task_of(event).unwinding_from = stack_pointer;
  if (step == UnwindingStep::begins || from == 0) return;

  // It may still have to pop the address that it goes to. The frame that it lands in is larger than that.
  const uint64_t to = stack_pointer + info_.layout.long_size;
  CallsByFrame& calls = process_of(event).calls;
  for (auto at = calls.upper_bound(from); at != calls.end() && at->first <= to;) {
    OpenCall& call = at->second;
    const bool is_left = call.entry.tid == event.tid;
    const bool is_gone = is_left && step == UnwindingStep::exception_lands;
    if (is_left && !call.jumped_over_ns) call.jumped_over_ns = event.ts_ns;
    if (is_gone) abandon(call, Unfinished::unwound);
    at = is_gone ? calls.erase(at) : std::next(at);
  }
}

void HitAssembler::enter_goroutine(const Event& event, const HitSite& site) {
  CallStack& calls = process_of(event).goroutines[value_of(site.entry_fields.key, event)];
  const uint64_t frame = goroutine_frame_of(site.entry_fields, event);
  const auto is_gone = [&](const OpenCall& old) {
    return old.frame < frame || (old.frame == frame && old.site == &site);
  };
  for (size_t index = calls.depth(); frame != 0 && index-- > 0 && calls[index].frame <= frame;) {
    if (is_gone(calls[index])) abandon(calls.remove(index), Unfinished::unwound);
  }
  OpenCall& call = push(calls);
  call.frame = frame;
  begin(call, event, site);
}

void HitAssembler::leave_goroutine(const Event& event, const HitSite& site) {
  auto& goroutines = process_of(event).goroutines;
  const auto found = goroutines.find(value_of(site.exit_fields.key, event));
  if (found == goroutines.end()) return;
  if (OpenCall* call = close(found->second, site, goroutine_frame_of(site.exit_fields, event)))
    finish(call, event, site);
  if (found->second.depth() == 0) goroutines.erase(found);
}

// Those that began on that thread, or all.
void HitAssembler::take_calls(Process& process, std::optional<Tid> thread, std::vector<OpenCall>& taken) {
  const auto is_chosen = [&](const OpenCall& call) { return !thread || call.entry.tid == *thread; };
  for (auto at = process.calls.begin(); at != process.calls.end();)
    at = is_chosen(at->second) ? (taken.push_back(std::move(at->second)), process.calls.erase(at)) : std::next(at);
  for (auto& [address, calls] : process.goroutines) {
    for (size_t index = calls.depth(); index-- > 0;) {
      if (is_chosen(calls[index])) taken.push_back(std::move(calls.remove(index)));
    }
  }
  std::erase_if(process.goroutines, [](const auto& goroutine) { return goroutine.second.depth() == 0; });
}

}  // namespace zond
