#include "engine/engine.h"
#include "engine/perf/perf.h"

namespace zond {
namespace {

constexpr size_t kDebugRegisters = 4;

}  // namespace

Step watch_step(const std::string& typed, const WatchedMemory& memory, const Kernel& kernel, const Session& session,
                size_t number) {
  using Owner = wire::Watchpoint::Owner;
  wire::Watchpoint watch{.address = memory.address,
                         .size = memory.size,
                         .sees_reads = memory.sees_reads,
                         .tag = std::hash<std::string>()(session.name + std::to_string(number)) >> 1,
                         .ids = {kernel.online_cpus.begin(), kernel.online_cpus.end()}};
  if (memory.owner != WatchedMemory::Owner::kernel) {
    const bool is_command = memory.owner == WatchedMemory::Owner::command;
    watch.owner = is_command ? Owner::command : Owner::process;
    watch.ids = {is_command ? session.spawned_command : memory.task};
  }
  return {.apply = {Action::Op::watch, typed}, .undo = {{Action::Op::release, typed}}, .watchpoint = watch};
}

void require_debug_register(const std::string& typed, size_t number) {
  if (number < kDebugRegisters) return;
  throw Error("too many watchpoints: the processor has " + count_of(kDebugRegisters, "debug register") + ", and '" +
              typed + "' would need one more");
}

Error explain_watchpoint_failure(const std::string& typed, int error_number) {
  const std::string start = "cannot set '" + typed + "': ";
  switch (error_number) {
    case ENOSPC:
      return Error(
          start + "too many watchpoints: the processor's " + count_of(kDebugRegisters, "debug register") + " are taken",
          "a debugger, perf or another zond may have some of them");
    case ENOENT:
    case ENOSYS:
    case ENODEV:
    case EOPNOTSUPP:
      return Error(start + "this kernel or processor has no hardware watchpoints",
                   "it needs CONFIG_HAVE_HW_BREAKPOINT");
    case EINVAL:
      return Error(start + "the kernel allows no watchpoint at that address", "its own entry code must stay unwatched");
    case ESRCH: return Error(start + "the process ended before the capture began");
    case EPERM:
    case EACCES: return SystemError(start + "perf_event_open", error_number, kLockdownHint);
    default: return SystemError(start + "perf_event_open", error_number);
  }
}

}  // namespace zond
