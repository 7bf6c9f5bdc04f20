#include "capture/cgroup_filter.h"

#include "base/error.h"
#include "base/strings.h"

namespace zond {
namespace {

constexpr uint64_t kSharesProcess = 0x10000;   // CLONE_THREAD
constexpr uint64_t kIntoCgroup = 0x200000000;  // CLONE_INTO_CGROUP

std::string unified_mount(FileSource& files) {
  const std::string mounts = files.read("/proc/mounts").value_or("");
  for (const std::string_view line : split(mounts, '\n')) {
    const std::vector<std::string_view> words = split_words(line);
    if (words.size() > 2 && words[2] == "cgroup2") return std::string(words[1]);
  }
  throw Error("--cgroup needs the unified cgroup hierarchy, and no cgroup2 file system is mounted",
              "-p follows a container's first process and what it starts");
}

}  // namespace

Cgroup::Cgroup(FileSource& files, const std::string& path) : files_(files), mount_(unified_mount(files)) {
  std::string_view rest = path;
  if (rest == mount_ || rest.starts_with(mount_ + "/")) rest.remove_prefix(mount_.size());
  take_prefix(rest, "0::");
  path_ = resolve_links(files, {mount_, std::string(rest)}).path;
  if (!files.read(mount_ + path_ + "/cgroup.procs")) {
    throw Error("there is no cgroup " + path + " in " + mount_,
                "/proc/PID/cgroup names the cgroup of a container's process");
  }
}

bool Cgroup::holds(std::string_view path) const { return take_prefix(path, path_) && (path.empty() || path[0] == '/'); }

bool Cgroup::holds_process(Tid process) const {
  const std::string text = files_.read("/proc/" + std::to_string(process) + "/cgroup").value_or("");
  return contains(text, "0::") && holds(value_after(text, "0::"));
}

void Cgroup::add_processes(const std::string& folder, std::vector<Tid>& processes) const {
  const auto list = files_.read(folder + "/cgroup.procs");
  if (!list) return;
  for (const std::string_view word : split_words(*list)) {
    if (const Tid process = parse_number<Tid>(word).value_or(0); process != 0) processes.push_back(process);
  }
  for (const std::string& name : files_.list(folder)) add_processes(folder + "/" + name, processes);
}

std::vector<Tid> Cgroup::processes() const {
  std::vector<Tid> all;
  add_processes(mount_ + path_, all);
  return all;
}

CgroupFilter::CgroupFilter(const Cgroup& cgroup, const std::vector<Tid>& members, const TraceInfo& info,
                           EventSink& next)
    : cgroup_(cgroup),
      tasks_(info.tasks),
      next_(next),
      attach_(info.formats.find("cgroup", "cgroup_attach_task")),
      new_task_(info.formats.find("task", "task_newtask")),
      task_switch_(info.formats.find("sched", "sched_switch")),
      members_(members.begin(), members.end()),
      beyond_scope_(info.formats_beyond_scope()) {}

bool CgroupFilter::follow(const Event& task_event) {
  const EventFormat* format = task_event.format;
  if (format != attach_ && format != new_task_) return false;
  const auto number = [&](std::string_view field) { return format->find(field)->integer(task_event.data); };
  const auto set_member = [&](Tid process, bool belongs) {
    belongs ? (void)members_.insert(process) : (void)members_.erase(process);
  };
  const auto task = static_cast<Tid>(number("pid"));
  if (format == attach_) {
    const bool is_unified = number("dst_root") == 0;
    if (is_unified)
      set_member(tasks_.process_of(task, task_event.ts_ns),
                 cgroup_.holds(format->find("dst_path")->string(task_event.data)));
    return true;
  }
  // No event says which cgroup a process is born into, when that is not its parent's.
  const uint64_t flags = number("clone_flags");
  const bool has_member_parent = is_member(task_event.tid, task_event.ts_ns);
  if ((flags & kSharesProcess) == 0)
    set_member(task, (flags & kIntoCgroup) != 0 ? cgroup_.holds_process(task) : has_member_parent);
  return false;
}

void CgroupFilter::on_event(const Event& event) {
  const bool wakes_member =
      event.format == task_switch_ &&
      is_member(static_cast<Tid>(task_switch_->find("next_pid")->integer(event.data)), event.ts_ns);
  if (wakes_member || is_member(event.tid, event.ts_ns) || includes(beyond_scope_, event.format)) next_.on_event(event);
}

}  // namespace zond
