#include "analysis/calls/program_calls.h"

namespace zond {
namespace {

// The frames of code without probes that may lie between a call and its caller: less than any coroutine's stack.
constexpr uint64_t kMostUnseenBytes = 12 * 1024;

bool are_near(uint64_t a, uint64_t b) { return std::max(a, b) - std::min(a, b) < kMostUnseenBytes; }

Call::State state_at(const Hit& exit) {
  if (!exit.unfinished) return exit.duration_ns ? Call::State::returned : Call::State::untimed;
  if (exit.unfinished == Unfinished::unwound) return Call::State::unwound;
  return exit.unfinished == Unfinished::exited ? Call::State::exited : Call::State::running;
}

}  // namespace

ProgramCalls::Callee& ProgramCalls::callee_of(const HitSite& site) {
  if (site.index >= callees_.size()) callees_.resize(site.index + 1);
  Callee& callee = callees_[site.index];
  if (callee.function != nullptr) return callee;
  const bool has_values = !site.probe->values.empty() || !site.exit_probe->values.empty();
  callee.function = &nesting_.add_function({.name = site.name, .site = &site, .has_values = has_values});
  if (site.probe->graph.is == GraphPart::Is::root) callee.function->root = &site;
  callee.function->condition = site.tree_condition.get();
  if (has_values) callee.result = NamedValue::find("ret", *site.exit_format, site.exit_probe);
  return callee;
}

ProgramCalls::Open* ProgramCalls::find(const OpenCall& call) {
  const Key key = key_of(call);
  for (auto at = calls_.lower_bound(key); at != calls_.end() && at->first == key; ++at) {
    if (at->second.site == call.site && at->second.began_ns == call.entry.ts_ns) return &at->second;
  }
  return nullptr;
}

// Null if the call is the first that is known on its stack.
ProgramCalls::Open* ProgramCalls::find_caller(const Key& key, const OpenCall& call) {
  constexpr int kMostLookedAt = 64;
  const auto is_above = [&](Calls::iterator at) {
    return at != calls_.end() && at->first.process == key.process && at->first.goroutine == key.goroutine;
  };
  auto at = calls_.lower_bound(key);
  if (!is_above(at)) return nullptr;
  Open* nearest = &at->second;
  if (key.goroutine != 0 || nearest->frame() == key.frame) return nearest;

  // One whose code has the return address. All that it calls have about the same frame.
  for (int looked = 0; looked < kMostLookedAt && is_above(at); ++looked, ++at) {
    Open& open = at->second;
    const uint32_t offset = call.return_address - open.entry_address;
    if (offset == 0 || offset > open.site->probe->graph.code_size) continue;
    if (open.callee != nullptr ? are_near(open.callee->frame(), key.frame)
                               : open.tid == call.entry.tid || are_near(open.frame(), key.frame))
      return &open;
  }

  // Else code without probes has called it, for the innermost call of some stack.
  while (nearest != nullptr && nearest->jumped_over_ns) nearest = nearest->caller;
  if (nearest == nullptr || nearest->tid != call.entry.tid) return nullptr;
  const Open* callee = nearest->callee;
  const bool is_innermost = callee == nullptr || callee->jumped_over_ns || callee->site->probe->may_return_unseen;
  return is_innermost && are_near(nearest->frame(), key.frame) ? nearest : nullptr;
}

// False if it is only another probe's, or another call's, part in the thread's last hit.
bool ProgramCalls::take_trap(const Hit& hit) {
  constexpr uint32_t kFewInstructions = 64;
  const Event& event = *hit.event;
  const bool is_entry = hit.phase == Hit::Phase::entry;
  const uint32_t address = value_of((is_entry ? hit.site->entry_fields : hit.site->exit_fields).place, event);
  const auto return_address = static_cast<uint32_t>(hit.call->return_address);
  const bool is_in_function = hit.site->probe->graph.code_size != 0;
  const Trap now{event.ts_ns, event.format, address,
                 !is_entry        ? return_address
                 : is_in_function ? address
                                  : 0,
                 is_entry};
  const Trap last = std::exchange(traps_[event.tid], now);
  if (last.address == address && (last.ts_ns == event.ts_ns || last.format != event.format)) return false;

  // From a function's entry to its return there may be anything, however short its code is.
  const uint32_t came_from = is_entry && is_in_function ? return_address : address;
  const bool is_short =
      last.goes_on_at != 0 && came_from - last.goes_on_at <= kFewInstructions && (is_entry || !last.was_entry);
  if (is_short && cost_.add(event.ts_ns - last.ts_ns)) nesting_.set_probe_cost(overhead_.hit_ns = cost_.hit_ns());
  return true;
}

void ProgramCalls::on_hit(const Hit& hit) {
  if (hit.call == nullptr || !hit.site->is_in_program_graph()) return;
  hit.phase == Hit::Phase::entry ? enter(hit) : leave(hit);
}

void ProgramCalls::enter(const Hit& hit) {
  const Event& event = *hit.event;
  const Key key = key_of(*hit.call);
  Open* caller = find_caller(key, *hit.call);
  for (; caller != nullptr && caller->ending; caller = find_caller(key, *hit.call)) close_at_its_ending(*caller);
  const bool is_new_trap = take_trap(hit);
  Callee& callee = callee_of(*hit.site);
  ++callee.calls;
  Open open{.site = hit.site,
            .caller = caller,
            .stack = caller != nullptr ? caller->stack : ++stacks_,
            .tid = event.tid,
            .entry_address = static_cast<uint32_t>(value_of(hit.site->entry_fields.place, event)),
            .began_ns = event.ts_ns,
            .is_in_tree = callee.function->root != nullptr};
  nesting_.switch_stack(event, open.stack);
  if (caller != nullptr) {
    drop_callees(*caller, event);
    caller->probe_hits += is_new_trap ? 1 : 0;
    caller->tid = event.tid;
    caller->jumped_over_ns.reset();
    // A loop that goes back to the function's first instruction is no call.
    if (caller->site == hit.site && caller->frame() == key.frame) return;
    caller->has_called = true;
    open.depth = caller->depth + 1;
    open.is_in_tree |= caller->is_in_tree;
  }
  const auto at = calls_.emplace_hint(calls_.lower_bound(key), key, std::move(open));
  at->second.at = at;
  if (caller != nullptr) caller->callee = &at->second;
  at->second.depth < kDeepestCall ? nesting_.enter(*callee.function, event) : void(++overhead_.calls_too_deep);
}

void ProgramCalls::leave(const Hit& hit) {
  const bool is_new_trap = hit.is_recorded && take_trap(hit);
  Open* call = find(*hit.call);
  if (call == nullptr) return;
  if (!hit.is_recorded && call->caller != nullptr && call->caller->ending) return close_at_its_ending(*call->caller);
  CallNesting::End end{.state = state_at(hit)};
  Event event = *hit.event;
  if (hit.is_recorded) {
    call->probe_hits += is_new_trap ? 1 : 0;
    call->tid = event.tid;
    const std::optional<NamedValue>& result = callee_of(*hit.site).result;
    if (const auto number = result && result->is_number() ? result->number(event.data) : std::nullopt)
      end.result = result->is_signed() ? static_cast<int64_t>(*number) : result_of(*number);
    if (call->callee != nullptr && !call->callee->jumped_over_ns)
      return void(call->ending = {event, std::string(event.data), end});
  } else {
    event.tid = call->tid;
    event.ts_ns = call->jumped_over_ns.value_or(event.ts_ns);
  }
  Open* caller = call->caller;
  close(*call, event, end);
  if (caller != nullptr && caller->ending) close_at_its_ending(*caller);
}

// With those of its callers that have waited for it.
void ProgramCalls::close_at_its_ending(Open& call) {
  for (Open* next = &call; next != nullptr && next->ending;) {
    Ending ending = *std::exchange(next->ending, std::nullopt);
    ending.event.data = ending.bytes;
    close(*std::exchange(next, next->caller), ending.event, ending.end);
  }
}

// They have not returned as far as any probe has seen, and now are known to be over.
void ProgramCalls::drop_callees(Open& call, const Event& now) {
  Open* innermost = &call;
  while (innermost->callee != nullptr) innermost = innermost->callee;
  while (innermost != &call) {
    Open& gone = *std::exchange(innermost, innermost->caller);
    Event event = gone.ending ? gone.ending->event : now;
    event.ts_ns = gone.jumped_over_ns.value_or(event.ts_ns);
    event.data = gone.ending ? ByteView(gone.ending->bytes) : ByteView();
    const bool has_returned = !gone.jumped_over_ns && gone.site->probe->may_return_unseen;
    close(
        gone, event,
        gone.ending ? gone.ending->end : CallNesting::End{has_returned ? Call::State::untimed : Call::State::unwound});
  }
}

void ProgramCalls::close(Open& call, const Event& event, CallNesting::End end) {
  constexpr uint64_t kHitsInATinyCall = 3;  // One of its own probes is within its duration.
  if (call.callee != nullptr) drop_callees(call, event);
  Callee& callee = callee_of(*call.site);
  end.began_ns = call.began_ns;
  end.probe_hits = std::max<uint64_t>(call.probe_hits, 1);
  nesting_.switch_stack(event, call.stack);
  if (call.depth < kDeepestCall) nesting_.leave(*callee.function, event, end);

  if (end.state == Call::State::returned) {
    const uint64_t duration_ns = event.ts_ns - call.began_ns;
    if (!call.has_called && duration_ns < kHitsInATinyCall * overhead_.hit_ns.value_or(0)) ++callee.tiny_calls;
    if (call.is_in_tree && (call.caller == nullptr || !call.caller->is_in_tree)) {
      overhead_.hits += end.probe_hits;
      overhead_.roots_ns += duration_ns;
    }
  }
  if (call.caller != nullptr) {
    call.caller->callee = nullptr;
    call.caller->probe_hits += call.probe_hits;
    call.caller->tid = call.tid;
  } else {
    nesting_.end_stack(call.stack);
  }
  calls_.erase(call.at);
}

void ProgramCalls::on_jumped_over(const OpenCall& call) {
  if (Open* open = find(call)) open->jumped_over_ns = call.jumped_over_ns;
}

// The nesting has cut their trees.
void ProgramCalls::on_loss(const Loss& /*loss*/) {
  for (const auto& [key, call] : calls_) nesting_.end_stack(call.stack);
  calls_.clear();
  traps_.clear();
}

ProbeOverhead ProgramCalls::overhead() const {
  constexpr uint64_t kLeastHotCalls = 500;
  constexpr uint64_t kLeastHotShare = 10;  // one in so many of all calls
  uint64_t all_calls = 0;
  for (const Callee& callee : callees_) all_calls += callee.calls;
  ProbeOverhead overhead = overhead_;
  for (const Callee& callee : callees_) {
    const bool is_hot = callee.calls >= kLeastHotCalls && callee.calls * kLeastHotShare >= all_calls;
    if (is_hot && 2 * callee.tiny_calls > callee.calls && callee.function->root == nullptr &&
        !callee.function->is_excluded)
      overhead.tiny.push_back({callee.function->name, callee.calls});
  }
  std::ranges::stable_sort(overhead.tiny, std::greater(), &ProbeOverhead::TinyFunction::calls);
  return overhead;
}

}  // namespace zond
