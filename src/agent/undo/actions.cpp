#include "agent/undo/actions.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <set>

#include "agent/capture/watchpoints.h"
#include "agent/task_ids.h"
#include "base/cpu_affinity.h"
#include "base/strings.h"
#include "base/units.h"

namespace zond::agent {
namespace {

int write_text(const std::string& path, std::string_view text, int mode) {
  // Truncating one of these deletes every tool's probes, so no plan may do it.
  const bool lists_probes =
      path.ends_with("dynamic_events") || path.ends_with("probe_events") || path.ends_with("synthetic_events");
  if (mode == O_TRUNC && lists_probes) return EPERM;
  const Fd fd(::open(path.c_str(), O_WRONLY | O_CLOEXEC | mode));
  if (!fd) return errno;
  // Without the newline a list's last word is only taken at close, where an error goes unseen.
  return text.empty() ? 0 : try_write_all(fd.get(), std::string(text) + "\n");
}

int remove_directory(const std::string& path) {
  // Anyone who is reading a file of an instance keeps it busy, usually for a moment.
  for (int tries_left = 40; ::rmdir(path.c_str()) != 0; --tries_left) {
    if (errno != EBUSY || tries_left == 0) return errno;
    ::usleep(50'000);
  }
  return 0;
}

int append_tasks(const std::string& path, const std::vector<std::string>& tasks) {
  auto listed = each_of(tasks, [](auto& task) { return parse_number<int32_t>(task).value_or(0); });
  std::string text;  // Older kernels refuse a space at its end.
  for (const int32_t id : root_ids_of_listed(listed)) {
    if (id != 0) text += (text.empty() ? "" : " ") + std::to_string(id);
  }
  return text.empty() ? ESRCH : write_text(path, text, O_APPEND);
}

int open_as(const std::string& path, int number, Fd& held) {
  const Fd opened(::open(path.c_str(), O_PATH | O_CLOEXEC));
  held = Fd(opened ? ::fcntl(opened.get(), F_DUPFD_CLOEXEC, number) : -1);
  return !held ? errno : held.get() == number ? 0 : EBUSY;
}

// A listed thread passes the filter on to the threads it starts. Those started before it was listed need another look.
int append_threads(const std::string& path, const std::string& process) {
  std::set<std::string> listed;
  for (int looks_left = 16; looks_left > 0; --looks_left) {
    std::vector<std::string> threads;
    if (try_list_directory("/proc/" + process + "/task", threads) != 0) return listed.empty() ? ESRCH : 0;
    std::erase_if(threads, [&](const std::string& thread) { return !listed.insert(thread).second; });
    if (threads.empty()) break;
    const int error = append_tasks(path, threads);
    if (error != 0 && (error != ESRCH || threads.size() == listed.size())) return error;
  }
  return 0;
}

int expect_lines(const std::string& path, std::string_view expected) {
  std::string content;
  if (const int error = try_read_file(path, content)) return error;
  const auto lines_of = [](std::string_view text) {
    const std::vector<std::string_view> lines = split(text, '\n');
    return std::set<std::string_view>(lines.begin(), lines.end());
  };
  return lines_of(content) == lines_of(expected) ? 0 : ESTALE;
}

}  // namespace

int ActionRunner::run(const Step& step) {
  if (step.map) return bpf_.create(*step.map);
  if (step.program) return bpf_.load(*step.program);
  if (step.link) return bpf_.attach(*step.link);
  const Action& action = step.apply;
  return action.op == Action::Op::watch ? open_watchpoint(step.watchpoint, watchpoints_[action.path]) : run(action);
}

int ActionRunner::run(const Action& action) {
  switch (action.op) {
    case Action::Op::write: return write_text(action.path, action.text, O_TRUNC);
    case Action::Op::append:
    case Action::Op::remove_probe: return write_text(action.path, action.text, O_APPEND);
    case Action::Op::make_directory: return ::mkdir(action.path.c_str(), 0700) == 0 ? 0 : errno;
    case Action::Op::remove_directory: return remove_directory(action.path);
    case Action::Op::hold: {
      Fd& held = held_[action.path];
      held = Fd(::open(action.path.c_str(), O_WRONLY | O_CLOEXEC));
      return held ? 0 : errno;
    }
    case Action::Op::release:
      held_.erase(action.path);
      watchpoints_.erase(action.path);
      return 0;
    case Action::Op::bpf_create:
    case Action::Op::bpf_load:
    case Action::Op::bpf_attach:
    case Action::Op::watch: return EINVAL;  // These take a whole step.
    case Action::Op::bpf_run: return bpf_.run_with_file(action.path);
    case Action::Op::bpf_store: {
      std::string_view word = action.text;
      const auto offset = parse_number(take_until(word, ' '));
      return bpf_.store(offset.value_or(UINT64_MAX), parse_number(word).value_or(0));
    }
    case Action::Op::bpf_detach: bpf_.detach(); return 0;
    case Action::Op::bpf_close: bpf_ = {}; return 0;
    case Action::Op::append_threads: return append_threads(action.path, action.text);
    case Action::Op::append_task: return append_tasks(action.path, {action.text});
    case Action::Op::hold_as:
      return open_as(action.path, parse_number<int>(action.text).value_or(-1), held_[action.path]);
    case Action::Op::expect_lines: return expect_lines(action.path, action.text);
    case Action::Op::guard: return guarded_files_.add(action.path);
    case Action::Op::unguard: guarded_files_.remove(action.path); return 0;
    case Action::Op::avoid_cpus: return try_avoid_cpus(parse_cpu_list(action.text).value_or(std::vector<uint32_t>()));
    case Action::Op::claim: return 0;
  }
  return ENOSYS;
}

}  // namespace zond::agent
