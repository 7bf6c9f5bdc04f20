#include "agent/capture/watchpoints.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <string>

#include "agent/capture/page_pump.h"
#include "base/strings.h"

namespace zond::agent {
namespace {

int open_breakpoint(perf_event_attr& attributes, int task, int cpu, std::vector<Fd>& events) {
  Fd event(static_cast<int>(::syscall(SYS_perf_event_open, &attributes, task, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!event) return errno;
  events.push_back(std::move(event));
  return 0;
}

}  // namespace

int open_watchpoint(const wire::Watchpoint& watch, std::vector<Fd>& events) {
  using Owner = wire::Watchpoint::Owner;
  if (watch.ids.empty()) return EINVAL;
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_BREAKPOINT;
  attributes.size = sizeof attributes;
  attributes.bp_addr = watch.address;
  attributes.bp_len = watch.size;
  attributes.bp_type = watch.sees_reads ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
  attributes.config = watch.tag;
  attributes.pinned = 1;
  // New threads share the address, and a child process has other things there once it runs another program.
  attributes.inherit = watch.owner != Owner::cpus ? 1 : 0;
  if (watch.is_sampled) {
    // The samples go nowhere. They tell a kprobe the process, on kernels that may have no inherit_thread.
    attributes.sample_period = 1;
    attributes.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID;
  } else {
    attributes.inherit_thread = attributes.inherit;
  }
  attributes.disabled = attributes.enable_on_exec = watch.owner == Owner::command ? 1 : 0;

  std::vector<int32_t> ids = watch.ids;
  if (watch.owner == Owner::process) {
    std::vector<std::string> threads;
    if (try_list_directory("/proc/" + std::to_string(ids.front()) + "/task", threads) != 0) return ESRCH;
    ids.clear();
    for (const std::string& thread : threads) ids.push_back(parse_number<int32_t>(thread).value_or(-1));
  }
  allow_many_files();
  for (const int32_t id : ids) {
    const int error = watch.owner == Owner::cpus ? open_breakpoint(attributes, -1, id, events)
                                                 : open_breakpoint(attributes, id, -1, events);
    if (error != 0 && error != ESRCH) return error;
  }
  return events.empty() ? ESRCH : 0;
}

}  // namespace zond::agent
