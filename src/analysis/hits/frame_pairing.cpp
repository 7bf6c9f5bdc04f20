// How HitAssembler pairs the calls of programs.
#include "analysis/hits/hit_assembler.h"

namespace zond {
namespace {

constexpr size_t kMostOpenCallsOfProcess = 131'072;

// Go moves a stack when it grows, but a frame's distance from the top stays.
CallFrameId frame_of(const CallFields& fields, const Event& event) {
  const uint64_t offset = fields.key_offset + value_of(fields.popped, event);
  const uint64_t key = value_of(fields.key, event);
  const uint64_t return_address = value_of(fields.return_address, event);
  if (fields.stack_top == nullptr) return {key + offset, return_address};
  return {value_of(fields.stack_pointer, event) + offset - value_of(fields.stack_top, event), return_address, key};
}

// An older recording of Go has only the goroutine.
CallFrameId frame_of(const HitSite& site, const CallFields& fields, const Event& event) {
  if (site.pairing == ProbeEvent::Pairing::by_frame || fields.stack_top != nullptr) return frame_of(fields, event);
  return {.goroutine = value_of(fields.key, event)};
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

void HitAssembler::enter_program(const Event& event, const HitSite& site) {
  const CallFrameId id = frame_of(site, site.entry_fields, event);
  site.pairing == ProbeEvent::Pairing::by_frame ? enter_frame(event, site, id) : enter_goroutine(event, site, id);
}

void HitAssembler::enter_frame(const Event& event, const HitSite& site, const CallFrameId& id) {
  CallsByFrame& calls = process_of(event).calls;
  const uint64_t frame = id.frame;

  // A call that has this frame is gone, unless it has jumped here, or is this same call under another probe.
  for (auto at = calls.upper_bound(frame); at != calls.begin() && (--at)->first == frame;) {
    OpenCall& old = at->second;
    const ProbeEvent& probe = *old.site->probe;
    const bool goes_on = !old.jumped_over_ns && may_be_equal(old.return_address, id.return_address) &&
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
  OpenCall& call = calls.emplace(frame, OpenCall{id})->second;
  call.process = task_of(event).process;
  begin(call, event, site);
}

// Other functions may share a return instruction, and then it finds no call here.
void HitAssembler::leave_frame(const Event& event, const HitSite& site) {
  CallsByFrame& calls = process_of(event).calls;
  const CallFrameId id = frame_of(site.exit_fields, event);
  const uint64_t frame = id.frame;
  for (auto at = calls.upper_bound(frame); at != calls.begin() && (--at)->first == frame;) {
    if (at->second.site != &site || !may_be_equal(at->second.return_address, id.return_address)) continue;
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
    if (is_left && !is_gone) sink_.on_jumped_over(call);
    if (is_gone) abandon(call, Unfinished::unwound);
    at = is_gone ? calls.erase(at) : std::next(at);
  }
}

void HitAssembler::enter_goroutine(const Event& event, const HitSite& site, const CallFrameId& id) {
  CallStack& calls = process_of(event).goroutines[id.goroutine];
  const uint64_t frame = id.frame;
  const auto is_gone = [&](const OpenCall& old) {
    return old.frame < frame ||
           (old.frame == frame && (old.site == &site || !may_be_equal(old.return_address, id.return_address)));
  };
  for (size_t index = calls.depth(); frame != 0 && index-- > 0 && calls[index].frame <= frame;) {
    if (is_gone(calls[index])) abandon(calls.remove(index), Unfinished::unwound);
  }
  OpenCall& call = push(calls);
  static_cast<CallFrameId&>(call) = id;
  call.process = task_of(event).process;
  begin(call, event, site);
}

void HitAssembler::leave_goroutine(const Event& event, const HitSite& site) {
  auto& goroutines = process_of(event).goroutines;
  const CallFrameId id = frame_of(site, site.exit_fields, event);
  const auto found = goroutines.find(id.goroutine);
  if (found == goroutines.end()) return;
  if (OpenCall* call = close(found->second, site, id.frame)) finish(call, event, site);
  if (found->second.depth() == 0) goroutines.erase(found);
}

// The graph's calls that have this frame end, the last first: each but the first was jumped to.
void HitAssembler::leave_callees(const Event& event, const CallFrameId& id, bool is_at_caller) {
  const auto end = [&](OpenCall& call) {
    // In the function itself the frame is enough, and another tool's return probe may have replaced the address.
    const bool is_in_doubt = is_at_caller || call.jumped_over_ns || call.site->probe->may_return_unseen;
    if (!is_in_doubt || may_be_equal(call.return_address, id.return_address)) return finish(&call, event, *call.site);
    abandon(call, call.site->probe->may_return_unseen ? std::nullopt : std::optional(Unfinished::unwound));
  };
  Process& process = process_of(event);
  if (id.goroutine == 0) {
    for (auto at = process.calls.upper_bound(id.frame); at != process.calls.begin() && (--at)->first == id.frame;) {
      if (at->second.site->probe->graph.number == 0) continue;
      end(at->second);
      at = process.calls.erase(at);
    }
  } else if (const auto found = process.goroutines.find(id.goroutine); found != process.goroutines.end()) {
    CallStack& calls = found->second;
    for (size_t index = calls.depth(); index-- > 0 && calls[index].frame <= id.frame;) {
      if (calls[index].frame < id.frame) {
        abandon(calls.remove(index), Unfinished::unwound);
      } else if (calls[index].site->probe->graph.number != 0) {
        end(calls.remove(index));
      }
    }
    if (calls.depth() == 0) process.goroutines.erase(found);
  }
}

void HitAssembler::on_graph_place(const Event& event, const GraphPlaceFields& fields) {
  const CallFrameId here = frame_of(fields.call, event);
  // That of a call which this instruction makes, or which has just come back.
  const auto below = [&](int64_t distance_to_return_address) {
    const auto address = static_cast<uint32_t>(value_of(fields.call.place, event) + distance_to_return_address);
    return CallFrameId{here.frame - fields.call.key_offset, address, here.goroutine};
  };
  const auto enter = [&](const Field* field, const CallFrameId& id) {
    const HitSite* site = sites_.callee_in(field, event);
    if (site != nullptr) id.goroutine == 0 ? enter_frame(event, *site, id) : enter_goroutine(event, *site, id);
  };
  if (const auto came_back = static_cast<int64_t>(value_of(fields.came_back, event)))
    leave_callees(event, below(1 - came_back), true);
  enter(fields.entered, here);
  const auto call_size = static_cast<int64_t>(value_of(fields.call_size, event));
  enter(fields.called, call_size != 0 ? below(call_size) : here);
  if (const uint64_t leaves = value_of(fields.leaves, event))
    leave_callees(event, {here.frame + leaves - 1, here.return_address, here.goroutine}, false);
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
