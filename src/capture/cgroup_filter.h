#pragma once

#include <unordered_set>

#include "decode/trace_info.h"
#include "symbols/file_source.h"

namespace zond {

// A cgroup of the unified hierarchy, with those below it.
class Cgroup {
 public:
  // By its folder, or as /proc/PID/cgroup names it. Throws Error if there is none.
  Cgroup(FileSource& files, const std::string& path);

  std::string folder() const { return mount_ + path_; }
  bool holds(std::string_view path) const;
  bool holds_process(Tid process) const;
  std::vector<Tid> processes() const;

 private:
  void add_processes(const std::string& folder, std::vector<Tid>& processes) const;

  FileSource& files_;
  std::string mount_;
  std::string path_;  // from the root of the hierarchy, with no slash at its end
};

// Passes on the events of a cgroup's processes. The kernel's pid filter would miss one that joins the cgroup later,
// as a command that is run in a container does, so the kernel records all and membership is followed here.
class CgroupFilter : public EventSink {
 public:
  // `members` are the processes that it has at the start.
  CgroupFilter(const Cgroup& cgroup, const std::vector<Tid>& members, const TraceInfo& info, EventSink& next);

  // Returns whether the event was only for this filter.
  bool follow(const Event& task_event);

  bool is_member(Tid tid, uint64_t ts_ns) const { return members_.contains(tasks_.process_of(tid, ts_ns)); }

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override { next_.on_loss(loss); }

 private:
  const Cgroup& cgroup_;
  const TaskTable& tasks_;
  EventSink& next_;
  const EventFormat* attach_;
  const EventFormat* new_task_;
  const EventFormat* task_switch_;
  std::unordered_set<Tid> members_;
  std::vector<const EventFormat*> beyond_scope_;
};

}  // namespace zond
