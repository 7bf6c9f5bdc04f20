#include "decode/syscall_width.h"
#include "engine/tracefs/events/dynamic_probes.h"
#include "engine/tracefs/state.h"
#include "engine/tracefs/steps/steps.h"

namespace zond {
namespace {

// On arm64 every system call of a 32-bit program passes one function, just before its tracepoint.
void select_32_bit_calls(const Selecting& selecting) {
  const Kernel& kernel = selecting.kernel;
  constexpr const char* kEntry = "do_el0_svc_compat";
  if (kernel.machine != "aarch64" || !has_kprobes(kernel) || kernel.symbols.find_by_name(kEntry) == nullptr) return;
  add_helper_probe(selecting, k32BitCallEvent, {{KernelCode{kEntry}}}, false);
}

std::string futex_waits_filter() {
  std::vector<std::string> tests;
  for (const uint32_t command : kWaitingFutexCommands) {
    for (const uint32_t flags : kFutexFlags) tests.push_back("op == " + std::to_string(command | flags));
  }
  return join(tests, " || ");
}

// False if the kernel lacks it.
bool select_tracepoint(const Selecting& selecting, std::string_view typed, ProbeEvent::Role role) {
  std::string_view name = typed;
  const std::string_view system = take_until(name, ':');
  const auto is_it = [&](const Tracepoint& known) { return known.name == name && known.system == system; };
  if (std::ranges::none_of(selecting.kernel.tracepoints, is_it)) return false;
  const bool begins_futex_call = name.starts_with("sys_enter_futex");
  selecting.selection.static_events.push_back({{.system = std::string(system),
                                                .event = std::string(name),
                                                .name = std::string(name),
                                                .typed = std::string(typed),
                                                .role = role},
                                               begins_futex_call ? futex_waits_filter() : "",
                                               begins_futex_call});
  return true;
}

void select_kind(const Selecting& selecting, const LatencyKind& kind, ProbeEvent::Role role) {
  for (const std::string_view typed : split_words(kind.tracepoints)) {
    if (select_tracepoint(selecting, typed, role)) continue;
    throw Error("this kernel has no tracepoint " + std::string(typed),
                typed.starts_with("block:") ? "it needs CONFIG_BLOCK; `zond latency syscall` times reads and writes"
                                            : "`zond list` shows those that it has");
  }
  for (const std::string_view typed : split_words(kind.helpful_tracepoints)) select_tracepoint(selecting, typed, role);
  if (kind.needs(kAnySyscallTracepoint)) select_32_bit_calls(selecting);
}

void tell_of_unseen_locks(Selection& selection) {
  const auto has = [&](std::string_view system) {
    return std::ranges::any_of(selection.static_events, [&](auto& known) { return known.event.system == system; });
  };
  constexpr const char* kNoLocks = "this kernel has no lock:contention_begin, which came with Linux 5.19";
  if (!has("lock") && !has("syscalls")) throw Error(kNoLocks, "and futex waits need CONFIG_FTRACE_SYSCALLS");
  if (!has("lock")) selection.note(std::string(kNoLocks) + ", so only futex waits are measured");
  if (!has("syscalls")) selection.note("futex waits are not measured: they need CONFIG_FTRACE_SYSCALLS");
}

}  // namespace

void select_named_events(const Selecting& selecting) {
  if (selecting.question.as<SlowQuestion>()) select_kind(selecting, latency_kind("irq"), ProbeEvent::Role::context);
  const auto* latency = selecting.question.as<LatencyQuestion>();
  if (latency == nullptr) return;
  select_kind(selecting, latency->kind, ProbeEvent::Role::hit);
  if (latency->kind.name == "lock") tell_of_unseen_locks(selecting.selection);
}

}  // namespace zond
