#include "engine/bpf/code/program.h"

#include "engine/bpf/code/task.h"

namespace zond::bpf {
namespace {

constexpr uint32_t kStackSize = 512;
constexpr uint32_t kLongestInlineCopy = 96;
constexpr uint32_t kWorkspacesToTry = 4;

}  // namespace

Program::Program(Environment& environment) : environment(environment) {
  move(kContext, r1);
  point_into(kState, Map::state);
}

void Program::require_switched_on(Label otherwise, Switch which) {
  load(r0, {kState, state::kSwitches});
  if (which != kAnyProgram) keep_bits(r0, uint8_t{which});
  jump_if(r0, Is::equal, 0, otherwise);
}

void Program::add_to_counter(size_t offset_in_counters) {
  move(r0, 1);
  add_atomically(Address{kState, state::kCounters} + offset_in_counters, r0);
}

void Program::zero(Address to, uint32_t size) {
  for (uint32_t at = 0; at < size; at += kWord) store(to + at, 0);
}

void Program::copy(Address to, Address from, uint32_t size) {
  if (size > kLongestInlineCopy) {
    point_to(r3, from);
    return read(Helper::read_kernel, to, size);
  }
  for (uint32_t at = 0; at < size; at += kWord) {
    load(r0, from + at);
    store(to + at, r0);
  }
}

void Program::read(Helper helper, Address to, Input size) {
  move(r2, size);
  point_to(r1, to);
  call(helper);
}

void Program::follow(int32_t offset, uint32_t size) {
  point_to(r3, {r0, offset});
  read(Helper::read_kernel, kScratch, size);
  load(r0, kScratch, size);
}

void Program::look_up(Map map, Label otherwise) {
  point_to_map(r1, map);
  point_to(r2, kIndex);
  call(Helper::lookup);
  jump_if(r0, Is::equal, 0, otherwise);
}

void Program::try_to_swap(Address word, Label otherwise) {
  if (kernel.features.has_compare_and_swap) {
    move(r0, r1);
    compare_and_swap(word, r2);
    return jump_if(r0, Is::unequal, r1, otherwise);
  }
  // Of two who add their differences, at most one can then find its own word there.
  move(r3, r2);
  subtract(r3, r1);
  add_atomically(word, r3);
  load(r0, word);
  unless(r0, Is::equal, r2, [&] {
    negate(r3);
    add_atomically(word, r3);
    jump(otherwise);
  });
}

bool Program::fits_on_stack(uint32_t workspace_size) { return workspace_size <= kStackSize + kName.offset; }

// A per-CPU array would not do, since a program can be interrupted, and that of a uprobe preempted.
void Program::with_workspace(uint32_t size, const std::function<void()>& write) {
  if (fits_on_stack(size)) {
    point_to(kWorkspace, {frame, kName.offset - static_cast<int32_t>(size)});
    return write();
  }
  environment.workspace_size = std::max(environment.workspace_size, size);
  const Label claimed = label();
  const Label done = label();
  for (uint32_t attempt = 0; attempt < kWorkspacesToTry; ++attempt) {
    const Label next = label();
    call(Helper::cpu);
    multiply(r0, kWorkspacesToTry);
    add(r0, attempt);
    keep_bits(r0, environment.sizes.workspaces - 1);
    store(kIndex, r0, 4);
    look_up(Map::workspaces, next);
    move(kWorkspace, r0);
    move(r1, 0);
    move(r2, 1);
    try_to_swap(kMessage + offsetof(Message, lock), next);
    jump(claimed);
    place(next);
  }
  add_to_counter(offsetof(Counters, skipped));
  jump(done);
  place(claimed);
  write();
  move(r0, -1);
  add_atomically(kMessage + offsetof(Message, lock), r0);
  place(done);
}

void Program::without_recursion(const std::function<void()>& write) {
  if (kernel.stops_recursion) return write();
  const auto add_to_flag = [&](int32_t amount) {
    call(Helper::cpu);
    keep_bits(r0, state::kBusyFlagCount - 1);
    shift_left(r0, 6);
    add(r0, kState);
    move(r1, amount);
    add_atomically({r0, state::kBusyFlags}, r1);
  };
  const Label alone = label();
  const Label done = label();
  add_to_flag(1);
  load(r1, {r0, state::kBusyFlags});
  jump_if(r1, Is::equal, 1, alone);
  add_to_counter(offsetof(Counters, skipped));
  jump(done);
  place(alone);
  write();
  place(done);
  add_to_flag(-1);
}

void Program::require_unpaused(Label otherwise) {
  load(r0, {kState, state::kPauseFlagAddress});
  unless(r0, Is::equal, 0, [&] {
    follow(0, 4);
    jump_if(r0, Is::unequal, 0, otherwise);
  });
}

void Program::begin_message() {
  store(kBeginning + offsetof(Beginning, cpu), r0, 4);
  load(r0, kSite);
  store(kBeginning + offsetof(Beginning, site), r0, 4);
  load(r0, kTid);
  store(kBeginning + offsetof(Beginning, tid), r0);
}

void Program::send(Map ring, uint32_t parts, uint32_t size, uint32_t frames) {
  output(ring, parts, size, [&] {
    if (frames == 0) return move(r0, 0);
    move(r1, kContext);
    point_to(r2, kMessage + size);
    move(r3, frames * kWord);
    move(r4, 0);
    call(Helper::stack);
    unless(r0, Is::not_above, frames * kWord, [&] { move(r0, 0); });
  });
}

void Program::send_with_more(Map ring, uint32_t parts, uint32_t size, Address more, uint32_t most) {
  output(ring, parts, size, [&] {
    load(r0, more);
    unless(r0, Is::not_above, most, [&] { move(r0, 0); });
  });
}

void Program::output(Map ring, uint32_t parts, uint32_t size, const std::function<void()>& load_more) {
  const Label done = label();
  require_unpaused(done);
  store(kMessage + offsetof(Message, parts), parts, 4);
  load(r0, kTid);
  store(kMessage + offsetof(Message, tid), r0);
  load_preempt_count(*this);
  store(kMessage + offsetof(Message, preempt_count), r0, 4);
  load_more();
  move(r1, kContext);
  point_to_map(r2, ring);
  move(r3, uint64_t{BPF_F_CURRENT_CPU});
  move(r4, kWorkspace);
  point_to(r5, {r0, static_cast<int32_t>(size)});
  call(Helper::output);
  if (ring == Map::ring) unless(r0, Is::equal, 0, [&] { add_to_counter(offsetof(Counters, lost)); });
  place(done);
}

void Program::jump_if_session_returns(Label to) {
  move(r1, kContext);
  call_kernel(kernel.function_id("bpf_session_is_return"));
  jump_if(r0, Is::sharing_bits, 1, to);
}

void Program::point_to_session_word() {
  move(r1, kContext);
  call_kernel(kernel.function_id("bpf_session_cookie"));
}

void Program::store_duration() {
  load(r1, kBeginning);
  subtract(r0, r1);
  unless(r0, Is::not_less, 0, [&] { move(r0, 0); });
  store(kValue, r0);
}

void Program::count_bits() {
  const Label is_small = label();
  move(r1, 0);
  jump_if(r0, Is::below, 256, is_small);
  for (uint32_t half = 32; half > 0; half /= 2) {
    if (half == 4) place(is_small);
    unless(r0, Is::below, uint64_t{1} << half, [&] {
      shift_right(r0, half);
      add(r1, half);
    });
  }
  add(r1, r0);
}

uint32_t Program::add_constants(std::string_view bytes) {
  std::string& constants = environment.constants;
  const size_t start = constants.size();
  constants.append(bytes).resize(in_words(constants.size()));
  return start;
}

}  // namespace zond::bpf
