#include "analysis/hits/stack_joiner.h"

#include <algorithm>

#include "base/units.h"
#include "decode/stack_record.h"
#include "decode/watch_event.h"

namespace zond {
namespace {

// A stack follows within microseconds, unless the CPU is virtual and its host has other things to do.
constexpr uint64_t kLongestWait = kSecond;

constexpr size_t kMostHeld = 50'000;

}  // namespace

StackJoiner::Held& StackJoiner::add_held() {
  if (spare_.empty()) spare_.emplace_back();
  held_.splice(held_.end(), spare_, spare_.begin());
  return held_.back();
}

StackJoiner::Held*& StackJoiner::waiting_at(const Event& event) {
  if (event.cpu >= waiting_.size()) waiting_.resize(event.cpu + 1);
  return waiting_[event.cpu][event.context_level()];
}

void StackJoiner::on_hit(const Hit& hit) {
  Held& held = add_held();
  held.loss.reset();
  held.hit = hit;
  held.event = *hit.event;
  held.event.data = held.event_bytes = hit.event->data;
  held.hit.event = &held.event;
  if (hit.entry != nullptr) {
    held.entry = *hit.entry;
    held.entry.data = held.entry_bytes = hit.entry->data;
    held.hit.entry = &held.entry;
  }
  held.user_stack = hold(hit.user_stack);
  if (hit.task != nullptr) held.hit.task = &(held.task = *hit.task);
  // Where probes make several hits of one event, the stack that follows goes to the first.
  held.is_waiting = hit.is_recorded && !hit.site->is_span && newest_ == nullptr;
  if (held.is_waiting) newest_ = &held;
  if (hit.stack == nullptr) return;
  for (const Frame& frame : hit.stack->frames) add_frame(frame.address);
  give_frames_to(held);
}

void StackJoiner::add_frame(uint64_t address) {
  const KernelSymbol* symbol = frames_.empty() ? info_.symbols.find(address) : nullptr;
  if (symbol == nullptr || !is_tracing_code(symbol->name)) frames_.push_back(address);
}

void StackJoiner::give_frames_to(Held& held) {
  held.stack = info_.stacks.intern(frames_);
  held.hit.stack = held.stack.get();
  frames_.clear();
}

void StackJoiner::take_stack(Held& held) {
  // A return probe fires in the caller, and yet the stack is about the function that returned.
  const Field* returned = held.event.format->find("__probe_func");
  if (returned != nullptr) frames_.push_back(returned->integer(held.event.data));
  for (const uint64_t address : mender_.frames()) add_frame(address);
  // A watchpoint's stack begins where the access was, below the handling of its trap.
  if (is_watch_event(*held.event.format)) {
    const Field* ip = held.event.format->find(kWatchIpField);
    const uint64_t access = ip != nullptr ? ip->integer(held.event.data) : 0;
    frames_.erase(frames_.begin(), std::find(frames_.begin(), frames_.end(), access));
    if (frames_.empty()) frames_.push_back(access);
  }
  give_frames_to(held);
}

void StackJoiner::on_record(const Event& event) {
  if (event.format->kind == EventKind::user_stack) return;
  mender_.on_record(event);
  Held*& waiting = waiting_at(event);
  if (waiting != nullptr) {
    if (event.format->kind == EventKind::kernel_stack && event.tid == waiting->event.tid) take_stack(*waiting);
    waiting->is_waiting = false;
  }
  waiting = std::exchange(newest_, nullptr);
  release(event.ts_ns);
}

void StackJoiner::on_loss(const Loss& loss) {
  mender_.on_loss();
  if (loss.cpu < waiting_.size()) {
    for (Held*& waiting : waiting_[loss.cpu]) {
      if (waiting != nullptr) std::exchange(waiting, nullptr)->is_waiting = false;
    }
  }
  Held& held = add_held();
  held.loss = loss;
  held.is_waiting = false;
}

void StackJoiner::release(uint64_t now_ns) {
  for (; !held_.empty(); spare_.splice(spare_.begin(), held_, held_.begin())) {
    const Held& held = held_.front();
    if (held.is_waiting) {
      if (now_ns < held.event.ts_ns + kLongestWait && held_.size() < kMostHeld) return;
      waiting_at(held.event) = nullptr;
    }
    if (held.loss) {
      next_.on_loss(*held.loss);
    } else {
      next_.on_hit(held.hit);
    }
  }
}

void StackJoiner::on_time(uint64_t ts_ns) {
  release(ts_ns);
  next_.on_time(ts_ns);
}

void StackJoiner::on_end() {
  release(UINT64_MAX);
  next_.on_end();
}

}  // namespace zond
