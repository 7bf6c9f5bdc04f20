#include "capture/perf/activity_scope.h"

#include "base/strings.h"

namespace zond {

ActivityScope::ActivityScope(const TraceInfo& info, const Session& session, const Question& question,
                             TaskTracker& tracker, const CgroupFilter* cgroup, EventSink& next)
    : info_(info),
      session_(session),
      is_of_every_task_(question.needs().activity.is_of_every_task),
      command_only_(question.scope.command_only),
      tracker_(tracker),
      cgroup_(cgroup),
      next_(next),
      woken_(ActivityFormats(info.formats).woken) {}

bool ActivityScope::is_chosen(Tid tid, uint64_t ts_ns) const {
  if (tid == session_.command && !tracker_.has_command_begun(ts_ns)) return false;
  if (is_of_every_task_) return true;
  if (command_only_) return tracker_.is_of_family(tid);
  if (cgroup_ != nullptr) return cgroup_->is_member(tid, ts_ns);
  return !includes(session_.own_tasks, info_.tasks.process_of(tid, ts_ns)) && !includes(session_.own_tasks, tid);
}

void ActivityScope::pass_with_wakers_name(Event woken) {
  const std::vector<Field>& fields = woken_->fields;
  const auto waker = static_cast<Tid>(fields[1].integer(woken.data));
  tracker_.make_known(waker);
  const ByteView stack = fields[3].bytes(woken.data);
  addresses_.resize(fields[3].element_count(stack));
  for (size_t i = 0; i < addresses_.size(); ++i) addresses_[i] = fields[3].element(stack, i);
  record_.begin(*woken_, woken.tid).number(fields[0].integer(woken.data)).number(waker);
  woken.data = record_.text(info_.tasks.name(waker, woken.ts_ns)).addresses(addresses_).bytes();
  next_.on_event(woken);
}

void ActivityScope::on_event(const Event& event) {
  if (event.ts_ns < from_ns_ || event.ts_ns > until_ns_ || !is_chosen(event.tid, event.ts_ns)) return;
  tracker_.make_known(event.tid);
  event.format == woken_ ? pass_with_wakers_name(event) : next_.on_event(event);
}

}  // namespace zond
