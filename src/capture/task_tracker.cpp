#include "capture/task_tracker.h"

#include "decode/watch_event.h"
#include "engine/survey.h"

namespace zond {
namespace {

constexpr uint64_t kCloneThread = 0x10000;
constexpr size_t kEndedTasksKeptForARing = 65536;

uint64_t integer_field(const Event& event, std::string_view name) {
  const Field* field = event.format->find(name);
  return field != nullptr ? field->integer(event.data) : 0;
}

std::string string_field(const Event& event, std::string_view name) {
  const Field* field = event.format->find(name);
  return std::string(field != nullptr ? field->string(event.data) : "");
}

// /proc adds a worker's current job to its name, and gives kernel threads longer names than events do.
std::string name_from_proc(std::string content) {
  if (content.ends_with('\n')) content.pop_back();
  if (content.starts_with("kworker/") && !content.starts_with("kworker/R-"))
    content.resize(std::min(content.find_first_of("+-"), content.size()));
  return content.substr(0, 15);
}

}  // namespace

TaskTracker::TaskTracker(Agent& agent, TraceInfo& info, Tid command, EventSink* next)
    : agent_(agent),
      tasks_(info.tasks),
      next_(next),
      command_(command),
      new_task_(info.formats.find("task", "task_newtask")),
      rename_(info.formats.find("task", "task_rename")),
      exec_(info.formats.find("sched", "sched_process_exec")),
      exit_(info.formats.find("sched", "sched_process_exit")) {
  if (knows_family()) family_.insert(command_);
  if (command_ == 0 || rename_ == nullptr) command_began_ns_ = 0;
}

void TaskTracker::add_snapshot(Agent& agent, const Files& files, TaskTable& tasks) {
  std::vector<std::string> names;
  std::vector<Tid> ids;  // a process and a thread for each name
  for (const std::string& path : files.matching(snapshot_query().path)) {
    const std::vector<std::string_view> parts = split(path, '/');  // "", proc, PID, task, TID, comm
    if (parts.size() != 6) continue;
    const auto process = parse_number<Tid>(parts[2]);
    const auto thread = parse_number<Tid>(parts[4]);
    if (!process || !thread) continue;
    names.push_back(name_from_proc(files.content(path)));
    ids.insert(ids.end(), {*process, *thread});
  }
  ids = traced_ids_of(agent, std::move(ids), true);
  for (size_t i = 0; i < names.size(); ++i) {
    if (ids[2 * i + 1] != 0) tasks.set(ids[2 * i + 1], {.name = names[i], .process = ids[2 * i]});
  }
}

void TaskTracker::make_known(Tid tid) {
  if (tid == 0 || tasks_.find(tid, 0) != nullptr || agent_.is_lost()) return;
  // The task is outside it, where /proc does not reach.
  if (agent_.welcome().is_in_pid_namespace) return tasks_.set(tid, {.name = name_of_traced_task(agent_, tid)});
  const std::string directory = "/proc/" + std::to_string(tid);
  const Files files = agent_.read({{directory + "/comm"}, {directory + "/status"}});
  tasks_.set(tid, {.name = name_from_proc(files.content(directory + "/comm")),
                   .process = parse_number<Tid>(value_after(files.text(directory + "/status"), "Tgid:")).value_or(0)});
}

void TaskTracker::on_new_task(const Event& event, Tid tid) {
  const TaskState* parent = tasks_.find(event.tid, event.ts_ns);
  const bool is_thread = (integer_field(event, "clone_flags") & kCloneThread) != 0;
  const Tid process = !is_thread ? tid : parent != nullptr ? parent->process : 0;
  tasks_.set(tid, {event.ts_ns, string_field(event, "comm"), process});
  last_ends_.erase(tid);
  exited_.erase(tid);
  exited_family_.erase(tid);
  if (family_.contains(event.tid)) family_.insert(tid);
}

std::set<Tid> TaskTracker::family_processes() const {
  std::set<Tid> processes;
  for (const Tid thread : family_) processes.insert(tasks_.process_of(thread, UINT64_MAX));
  return processes;
}

// perf writes its record just after the event. Its ids are those of the agent's namespace.
Tid TaskTracker::renamed_by(const Event& event) {
  std::erase_if(renames_, [&](const auto& rename) { return rename.first < event.ts_ns; });
  const std::string name = string_field(event, "newcomm");
  const auto found = std::ranges::find_if(renames_, [&](const auto& known) {
    const PerfRecord::Rename& rename = known.second;
    return rename.name == name && (rename.renamer == event.tid || agent_.welcome().is_in_pid_namespace);
  });
  if (found == renames_.end()) return event.tid;
  const Tid task = found->second.task;
  renames_.erase(found);
  return traced_ids_of(agent_, {task}, false).front();
}

void TaskTracker::on_change(const TaskChange& change) {
  if (change.kind == TaskChange::Kind::exit) {
    exited_.insert(change.tid);
  } else {
    exited_.erase(change.tid);
  }
  const bool was_of_family = family_.erase(change.old_tid) != 0;
  if (was_of_family) (change.kind == TaskChange::Kind::exec ? family_ : exited_family_).insert(change.tid);
  if (next_ != nullptr) return next_->on_task_change(change);
  if (untold_changes_.size() == kEndedTasksKeptForARing) untold_changes_.pop_front();
  untold_changes_.push_back(change);
}

void TaskTracker::tell_changes_until(uint64_t ts_ns, EventSink& sink) {
  for (; !untold_changes_.empty() && untold_changes_.front().ts_ns <= ts_ns; untold_changes_.pop_front())
    sink.on_task_change(untold_changes_.front());
}

// An exec renames the task, at the moment when the old program is gone.
void TaskTracker::on_rename(const Event& event, Tid tid) {
  const TaskState* before = tasks_.find(tid, event.ts_ns);
  tasks_.set(tid, {event.ts_ns, string_field(event, "newcomm"), before != nullptr ? before->process : 0});
  if (tid == command_) command_began_ns_ = std::min(command_began_ns_, event.ts_ns);
}

// A thread that execs swaps ids with the dead first thread, which can be freed under that id before the exec is done.
bool TaskTracker::is_taking_over_its_process(uint64_t ts_ns, Tid tid) const {
  const TaskState* state = tasks_.find(tid, ts_ns);
  return state != nullptr && !exited_.contains(tid) && exited_.contains(state->process);
}

void TaskTracker::on_id_free(uint64_t ts_ns, Tid tid) {
  if (next_ != nullptr) next_->on_task_end(tid);
  exited_.erase(tid);
  exited_family_.erase(tid);
  last_ends_[tid] = ts_ns;
  ended_.emplace_back(ts_ns, tid);
}

void TaskTracker::on_event(const Event& event) {
  if (observer_ && observer_(event)) return;
  const Tid tid =
      event.format->find("pid") != nullptr ? static_cast<Tid>(integer_field(event, "pid")) : renamed_by(event);
  if (tid == 0) return;
  if (event.format == new_task_) {
    on_new_task(event, tid);
  } else if (event.format == rename_) {
    on_rename(event, tid);
  } else if (event.format == exec_) {
    const auto old_tid = static_cast<Tid>(integer_field(event, "old_pid"));
    on_change({TaskChange::Kind::exec, event.ts_ns, tid, old_tid});
    if (old_tid != tid) on_id_free(event.ts_ns, old_tid);
  } else if (event.format == exit_) {
    on_change({TaskChange::Kind::exit, event.ts_ns, tid, tid});
  } else if (!is_taking_over_its_process(event.ts_ns, tid)) {
    on_id_free(event.ts_ns, tid);
  }
  tasks_.forget_distant_past(tid);
}

// The command's exec may be among what was lost, and waiting for it would then drop everything.
void TaskTracker::on_loss(const Loss& loss) { command_began_ns_ = std::min(command_began_ns_, loss.from_ns); }

void TaskTracker::on_time(uint64_t ts_ns) {
  std::erase_if(renames_, [&](const auto& rename) { return rename.first < ts_ns; });
  const auto is_due = [&] {
    return next_ == nullptr ? ended_.size() > kEndedTasksKeptForARing : ended_.front().first + kSecond < ts_ns;
  };
  for (; !ended_.empty() && is_due(); ended_.pop_front()) {
    const auto [end_ns, tid] = ended_.front();
    const auto last = last_ends_.find(tid);
    if (last == last_ends_.end() || last->second != end_ns) continue;
    tasks_.forget(tid);
    last_ends_.erase(last);
  }
}

OwnActivityFilter::OwnActivityFilter(const TraceInfo& info, const Session& session, const Question& question,
                                     TaskTracker& tracker, EventSink& next)
    : session_(session),
      command_only_(question.scope.command_only),
      sees_every_task_(question.needs().sees_every_task),
      shows_marks_(question.messages.marks || !question.needs().tracer.empty()),
      shows_printk_(question.messages.printk || !question.needs().tracer.empty()),
      tracker_(tracker),
      next_(next),
      task_switch_(info.formats.find("sched", "sched_switch")) {}

bool OwnActivityFilter::is_own(const Event& event) const {
  if (sees_every_task_) return false;
  const bool has_command_begun = tracker_.has_command_begun(event.ts_ns);
  if (!has_command_begun && command_only_) return true;
  const bool is_zond = includes(session_.own_tasks, event.tid) || (event.tid == session_.command && !has_command_begun);
  // A switch away from zond is also the start of another task's turn.
  if (!is_zond || event.format == task_switch_) return false;
  // A watchpoint's hit does not say whether an interrupt made it, and none may go missing.
  if (is_watch_event(*event.format)) return false;
  // On x86 a kprobe in the middle of a function looks like an NMI, so that is not taken for an interrupt.
  const bool is_hardirq = (event.flags & (event_flag::kHardirq | event_flag::kNmi)) == event_flag::kHardirq;
  return !is_hardirq && (event.flags & event_flag::kSoftirq) == 0;
}

bool OwnActivityFilter::is_unwanted(const Event& event) const {
  const EventKind kind = event.format->kind;
  if (kind == EventKind::marker) return !shows_marks_;
  return (is_message(kind) && !shows_printk_) || is_own(event);
}

void OwnActivityFilter::on_event(const Event& event) {
  if (is_unwanted(event)) return;
  if (event.tid != last_tid_) tracker_.make_known(event.tid);
  last_tid_ = event.tid;
  next_.on_event(event);
}

}  // namespace zond
