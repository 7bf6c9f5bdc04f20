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

int open_watchpoint(std::string_view setting, std::vector<Fd>& events) {
  const std::vector<std::string_view> words = split_words(setting);
  if (words.size() < 7 || !words[0].starts_with("0x") || !words[3].starts_with("0x")) return EINVAL;
  const std::string_view owner = words[5];
  const bool is_sampled = words[4] == "sampled";
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_BREAKPOINT;
  attributes.size = sizeof attributes;
  attributes.bp_addr = parse_number(words[0].substr(2), 16).value_or(0);
  attributes.bp_len = parse_number(words[1]).value_or(0);
  attributes.bp_type = words[2] == "rw" ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
  attributes.config = parse_number(words[3].substr(2), 16).value_or(0);
  attributes.pinned = 1;
  // New threads share the address, and a child process has other things there once it runs another program.
  attributes.inherit = owner != "cpus" ? 1 : 0;
  if (is_sampled) {
    // The samples go nowhere. They tell a kprobe the process, on kernels that may have no inherit_thread.
    attributes.sample_period = 1;
    attributes.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID;
  } else {
    attributes.inherit_thread = attributes.inherit;
  }
  attributes.disabled = attributes.enable_on_exec = owner == "command" ? 1 : 0;

  std::vector<std::string> ids(words.begin() + 6, words.end());
  if (owner == "process") {
    const std::string threads = "/proc/" + ids.front() + "/task";
    ids.clear();
    if (try_list_directory(threads, ids) != 0) return ESRCH;
  }
  allow_many_files();
  for (const std::string& text : ids) {
    const int id = parse_number<int>(text).value_or(-1);
    const int error =
        owner == "cpus" ? open_breakpoint(attributes, -1, id, events) : open_breakpoint(attributes, id, -1, events);
    if (error != 0 && error != ESRCH) return error;
  }
  return events.empty() ? ESRCH : 0;
}

}  // namespace zond::agent
