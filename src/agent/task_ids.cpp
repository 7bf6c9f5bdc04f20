#include "agent/task_ids.h"

#include <sys/stat.h>
#include <sys/wait.h>

#include <cerrno>

#include "agent/capture/perf_ring.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/strings.h"

namespace zond::agent {
namespace {

constexpr ino_t kRootPidNamespace = 0xeffffffc;
constexpr const char* kWaitEvent = "events/sched/sched_process_wait";

// Waiting for a task fires a tracepoint with its root id, before the kernel sees that it is no child of ours.
class WaitWatcher {
 public:
  WaitWatcher() : ring_(open_event(), 0) {
    const std::string format = read_file(std::string(kWaitEvent) + "/format");
    std::string_view field = std::string_view(format).substr(std::min(format.find(" pid;"), format.size()));
    take_until(field, ':');
    id_offset_ = parse_number<size_t>(take_until(field, ';')).value_or(0);
  }

  int32_t root_id_of(int32_t task) {
    ring_.take(records_, SIZE_MAX);
    siginfo_t unused;
    ::waitid(P_PID, task, &unused, WEXITED | WNOHANG | WNOWAIT);
    ring_.take(records_, SIZE_MAX);
    for (ByteView rest = records_; !rest.empty();) {
      perf_event_header header;
      std::memcpy(&header, rest.data(), sizeof header);
      if (header.type == PERF_RECORD_SAMPLE)
        return load<int32_t>(rest.data() + sizeof header + sizeof(uint32_t) + id_offset_);
      rest.remove_prefix(header.size);
    }
    return 0;
  }

 private:
  static Fd open_event() {
    perf_event_attr attributes{};
    attributes.type = PERF_TYPE_TRACEPOINT;
    attributes.config = trace_event_id(kWaitEvent);
    attributes.sample_period = 1;
    attributes.sample_type = PERF_SAMPLE_RAW;
    Fd event = open_perf_event(attributes, 0, -1);
    if (!event) {
      throw SystemError("zond is in a pid namespace, and cannot learn the ids that tracing uses: perf_event_open",
                        errno, "give the container --privileged, or the host's pid namespace (--pid=host)");
    }
    return event;
  }

  PerfRing ring_;
  size_t id_offset_ = 0;
  std::string records_;
};

}  // namespace

bool is_in_pid_namespace() {
  struct stat status {};
  return ::stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != kRootPidNamespace;
}

std::vector<int32_t> root_ids_of(const std::vector<int32_t>& tasks) {
  if (!is_in_pid_namespace()) return tasks;
  static WaitWatcher watcher;  // Closing it takes the kernel tens of milliseconds.
  return each_of(tasks, [&](int32_t task) { return watcher.root_id_of(task); });
}

std::vector<int32_t> root_ids_of_listed(const std::vector<int32_t>& tasks) {
  if (!is_in_pid_namespace()) return tasks;
  const std::string status = read_file("/proc/self/status");
  const bool is_outer_proc = split_words(value_after(status, "NSpid:")).size() > 1;
  return is_outer_proc ? tasks : root_ids_of(tasks);
}

}  // namespace zond::agent
