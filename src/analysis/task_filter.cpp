#include "analysis/task_filter.h"

#include "base/strings.h"

namespace zond {

TaskFilter::TaskFilter(const TraceInfo& info, std::vector<Tid> processes, std::vector<Tid> threads,
                       const std::vector<std::string>& names, EventSink& next)
    : EventStage(next),
      tasks_(info.tasks),
      processes_(std::move(processes)),
      threads_(std::move(threads)),
      beyond_scope_(info.formats_beyond_scope()) {
  constexpr size_t kLongestTaskName = 15;
  for (const std::string& name : names) names_.emplace_back(is_glob(name) ? name : name.substr(0, kLongestTaskName));
  for (const auto& [event, name] : {std::pair{"sched_switch", "next_pid"},
                                    {"sched_waking", "pid"},
                                    {"sched_wakeup", "pid"},
                                    {"sched_wakeup_new", "pid"}}) {
    const EventFormat* format = info.formats.find("sched", event);
    if (format != nullptr && format->find(name) != nullptr) other_task_fields_.emplace_back(format, format->find(name));
  }
}

bool TaskFilter::is_chosen(Tid tid, uint64_t ts_ns) const {
  if (!processes_.empty() || !threads_.empty()) {
    if (!includes(processes_, tasks_.process_of(tid, ts_ns)) && !includes(threads_, tid)) return false;
  }
  if (names_.empty()) return true;
  const std::string_view name = tasks_.name(tid, ts_ns);
  // A name such as "[worker]" is not meant as a pattern.
  return std::ranges::any_of(names_, [&](const Glob& glob) { return glob.pattern() == name || glob.matches(name); });
}

bool TaskFilter::passes(const Event& event) const {
  if (is_chosen(event.tid, event.ts_ns) || (keeps_activity_ && event.format->system == kOwnSystem)) return true;
  if (includes(beyond_scope_, event.format)) return true;
  // `zond mark` speaks to the whole capture.
  if (event.format->kind == EventKind::marker) return tasks_.name(event.tid, event.ts_ns).starts_with("zond-agent");
  for (const auto& [format, field] : other_task_fields_) {
    if (format == event.format) return is_chosen(static_cast<Tid>(field->integer(event.data)), event.ts_ns);
  }
  return false;
}

}  // namespace zond
