#include "analysis/calls/call_nesting.h"

#include "base/strings.h"

namespace zond {
namespace {

constexpr uint8_t kHardInterrupt = event_flag::kHardirq | event_flag::kNmi;

// By each task, between its trees.
constexpr size_t kCallsKeptRoomFor = 4096;

// Beyond any task's.
int64_t key_of_stack(uint32_t stack) { return (int64_t{1} << 32) + stack; }

// The rest of a root's condition has been tested at its entry.
bool fails_at_exit(const BoundCondition* condition, const Event& entry, const Event& exit,
                   std::optional<uint64_t> duration_ns, const TraceInfo& info) {
  return condition != nullptr && condition->needs_exit() && !condition->holds({&exit, &entry, duration_ns}, info);
}

}  // namespace

CallNesting::CallNesting(const TraceInfo& info, GraphOptions options, CallTreeSink& sink)
    : info_(info),
      options_(std::move(options)),
      sink_(sink),
      excluded_(options_.excluded.begin(), options_.excluded.end()) {
  if (options_.measures_off_cpu) task_switch_ = info.formats.find("sched", "sched_switch");
  if (task_switch_ != nullptr) next_task_ = task_switch_->find("next_pid");
}

CallNesting::Function& CallNesting::add_function(GraphFunction function) {
  Function& added = functions_.emplace_back(Function{std::move(function)});
  for (size_t i = 0; i < excluded_.size(); ++i) {
    added.is_excluded |= added.site != nullptr ? names_program_function(options_.excluded[i], added.name)
                                               : excluded_[i].matches(added.name, added.module);
  }
  return added;
}

CallNesting::Task* CallNesting::find_task(int64_t key) {
  if (const auto stack = stacks_.find(key); stack != stacks_.end()) return stack->second;
  const auto task = tasks_.find(key);
  return task != tasks_.end() ? &task->second : nullptr;
}

[[gnu::always_inline]] inline CallNesting::Task& CallNesting::task_of(const Event& event) {
  return recent_tasks_.get(event, [&](int64_t key) -> Task& {
    Task* known = find_task(key);
    return known != nullptr ? *known : tasks_[key];
  });
}

void CallNesting::switch_stack(const Event& event, uint32_t stack) {
  Task& task = tasks_[key_of_stack(stack)];
  if (task.runner != event.tid) {
    recent_tasks_.forget();
    if (find_task(task.runner) == &task) stacks_.erase(task.runner);
    task.runner = event.tid;
    task.switched_out_ns = 0;
  }
  if (std::exchange(stacks_[event.tid], &task) != &task) recent_tasks_.forget();
}

void CallNesting::end_stack(uint32_t stack) {
  const auto found = tasks_.find(key_of_stack(stack));
  if (found == tasks_.end()) return;
  abandon_tree(found->second, Call::State::untimed);
  if (find_task(found->second.runner) == &found->second) stacks_.erase(found->second.runner);
  tasks_.erase(found);
  recent_tasks_.forget();
}

// A condition that the entry can decide is decided there, so that a call within one that fails it can be a root.
bool CallNesting::is_root(const Function& function, const Event& event) const {
  if (function.root == nullptr || function.is_excluded) return false;
  if (!options_.cpus.empty() && !includes(options_.cpus, event.cpu)) return false;
  const BoundCondition* condition = function.condition;
  return condition == nullptr || condition->needs_exit() || condition->holds({&event, &event}, info_);
}

CallDetails& CallNesting::details_of(Task& task, size_t call) {
  if (task.details.size() <= call) task.details.resize(call + 1);
  return task.details[call];
}

void CallNesting::enter(Function& function, const Event& event) {
  now_ns_ = event.ts_ns;
  Task& task = task_of(event);
  if (task.frames.size() == kDeepestTree) abandon_tree(task, Call::State::cut);
  // The kernel's calls there are those of a thread that has since left the stack to another.
  while (function.site != nullptr && !task.frames.empty() && task.frames.back().function->site == nullptr)
    abandon_call(task, Call::State::untimed);
  if (task.frames.empty()) {
    if (!is_root(function, event)) return;
    task.tid = event.tid;
    task.root_entry = event;
    task.root_entry.data = task.root_bytes = event.data;
  }
  if (function.root != nullptr) function.was_root = true;
  // A root that itself runs in an interrupt keeps its callees.
  const bool is_interrupt = !task.frames.empty() && function.site == nullptr &&
                            (function.starts_interrupt || (event.flags & kHardInterrupt & ~task.root_entry.flags) != 0);
  const bool is_hidden =
      !task.frames.empty() && (task.frames.back().call == kHidden || task.frames.size() >= options_.depth ||
                               function.is_excluded || (is_interrupt && options_.hides_interrupts));
  if (is_hidden) return task.frames.push_back({&function, kHidden, event.ts_ns});

  if (is_time_for_a_piece(task)) deliver_piece(task);
  if (task.calls.size() == kCallsKeptRoomFor && spare_calls_.capacity() > task.calls.capacity()) [[unlikely]] {
    spare_calls_ = task.calls;
    task.calls = std::exchange(spare_calls_, {});
  }
  // In place, since a copy of what was just written field by field stalls the processor.
  Call& call = task.calls.emplace_back();
  call.function = &function;
  call.ts_ns = event.ts_ns;
  call.depth = static_cast<uint32_t>(task.frames.size());
  call.cpu = call.end_cpu = event.cpu;
  call.is_interrupt = is_interrupt;
  Frame& frame = task.frames.emplace_back();
  frame.function = &function;
  frame.call = task.calls.size() - 1;
  frame.began_ns = event.ts_ns;
  frame.off_cpu_before_ns = task.off_cpu_ns;
  if (function.has_values) details_of(task, task.calls.size() - 1).entry = event.data;
  ++calls_held_;
}

void CallNesting::add_note(const Event& event, std::string_view text) {
  Task& task = task_of(event);
  const auto hidden = std::ranges::find_if(task.frames, [](const Frame& frame) { return frame.call == kHidden; });
  task.tid = event.tid;
  task.calls.push_back({.function = &task.notes.emplace_back(GraphFunction{std::string(text)}),
                        .ts_ns = event.ts_ns,
                        .depth = static_cast<uint32_t>(hidden - task.frames.begin()),
                        .cpu = event.cpu,
                        .state = Call::State::note});
  ++calls_held_;
  if (task.frames.empty()) return deliver(task);
  if (hidden == task.frames.end() && is_time_for_a_piece(task)) deliver_piece(task);
}

bool CallNesting::is_time_for_a_piece(const Task& task) const {
  return calls_held_ >= options_.most_calls_held && task.calls.size() > 2 * task.frames.size();
}

void CallNesting::leave(const Function& function, const Event& event, const End& end) {
  now_ns_ = event.ts_ns;
  Task& task = task_of(event);
  const auto open = std::find_if(task.frames.rbegin(), task.frames.rend(), [&](const Frame& frame) {
    return frame.function == &function && frame.began_ns == end.began_ns.value_or(frame.began_ns);
  });
  if (open == task.frames.rend()) return;
  const Call::State of_callees = end.state != Call::State::returned ? end.state
                                 : function.site != nullptr         ? Call::State::untimed
                                                                    : Call::State::cut;
  for (auto missing_exits = open - task.frames.rbegin(); missing_exits > 0; --missing_exits)
    abandon_call(task, of_callees);
  end.state == Call::State::returned ? finish_call(task, event, end) : abandon_call(task, end.state);
  if (task.frames.empty()) deliver(task);
}

[[gnu::always_inline]] inline void CallNesting::finish_call(Task& task, const Event& exit, const End& end) {
  const Frame frame = task.frames.back();
  task.frames.pop_back();
  if (frame.call == kHidden) return;

  Call& call = task.calls[frame.call];
  call.state = Call::State::returned;
  call.end_ns = exit.ts_ns;
  call.end_cpu = exit.cpu;
  call.duration_ns = end.duration_ns.value_or(exit.ts_ns - call.ts_ns);
  call.self_ns = call.duration_ns - std::min(call.duration_ns, frame.callees_ns);
  call.off_cpu_ns = std::min(call.duration_ns, task.off_cpu_ns - frame.off_cpu_before_ns);
  call.result = end.result;
  if (frame.function->site != nullptr) {
    CallDetails& details = details_of(task, frame.call);
    details.probe_hits = end.probe_hits;
    if (frame.function->has_values) details.exit = exit.data;
  }
  if (!task.frames.empty()) task.frames.back().callees_ns += call.duration_ns;

  const bool is_unwanted =
      task.frames.empty() && fails_at_exit(frame.function->condition, task.root_entry, exit, call.duration_ns, info_);
  if (is_unwanted || call.duration_ns < options_.over_ns) drop_call(task, frame.call);
}

// A call's callees come after it, and none took longer than it did.
void CallNesting::drop_call(Task& task, size_t call) {
  if (task.calls[call].began_earlier) return;
  calls_held_ -= task.calls.size() - call;
  task.calls.resize(call);
  if (task.details.size() > call) task.details.resize(call);
}

void CallNesting::abandon_call(Task& task, Call::State state) {
  const Frame frame = task.frames.back();
  task.frames.pop_back();
  if (frame.call == kHidden) return;
  Call& call = task.calls[frame.call];
  call.state = state == Call::State::running && task.exited_ns ? Call::State::exited : state;
  call.end_ns = task.exited_ns && call.ts_ns <= *task.exited_ns ? *task.exited_ns : now_ns_;
  const uint64_t age_ns = call.end_ns - call.ts_ns;
  const Event no_exit;
  const auto duration_ns = call.unfinished() ? std::optional(age_ns) : std::nullopt;
  const bool is_unwanted =
      task.frames.empty() && fails_at_exit(frame.function->condition, task.root_entry, no_exit, duration_ns, info_);
  if (is_unwanted || age_ns < options_.over_ns) drop_call(task, frame.call);
}

void CallNesting::abandon_tree(Task& task, Call::State state) {
  while (!task.frames.empty()) abandon_call(task, state);
  deliver(task);
}

void CallNesting::abandon_all(Call::State state) {
  std::vector<Task*> open;
  for (auto& [key, task] : tasks_) {
    if (!task.frames.empty()) open.push_back(&task);
  }
  std::sort(open.begin(), open.end(), [](const Task* a, const Task* b) {
    return std::pair(a->root_entry.ts_ns, a->root_entry.cpu) < std::pair(b->root_entry.ts_ns, b->root_entry.cpu);
  });
  for (Task* task : open) abandon_tree(*task, state);
}

void CallNesting::deliver(Task& task) {
  if (!task.calls.empty()) sink_.on_tree({task.tid, task.calls, task.details, probe_hit_ns_});
  has_delivered_ |= !task.calls.empty();
  calls_held_ -= task.calls.size();
  task.calls.clear();
  task.details.clear();
  task.notes.clear();
  if (task.calls.capacity() > kCallsKeptRoomFor) spare_calls_ = std::exchange(task.calls, {});
}

void CallNesting::deliver_piece(Task& task) {
  std::vector<Call> open;
  std::vector<CallDetails> open_details;
  for (Frame& frame : task.frames) {
    Call& call = task.calls[frame.call];
    call.state = Call::State::goes_on;
    if (frame.call < task.details.size()) open_details.push_back(task.details[frame.call]);
    frame.call = open.size();
    open.emplace_back(call).began_earlier = true;
  }
  deliver(task);
  task.calls = std::move(open);
  task.details = std::move(open_details);
  calls_held_ += task.calls.size();
}

void CallNesting::on_event(const Event& event) {
  now_ns_ = event.ts_ns;
  if (event.format != task_switch_ || next_task_ == nullptr) return;
  const auto find = [&](Tid tid) { return find_task(Event{.cpu = event.cpu, .tid = tid}.task_key()); };
  if (Task* leaving = find(event.tid)) leaving->switched_out_ns = event.ts_ns;
  Task* coming = find(static_cast<Tid>(next_task_->integer(event.data)));
  if (coming == nullptr || coming->switched_out_ns == 0) return;
  coming->off_cpu_ns += event.ts_ns - std::exchange(coming->switched_out_ns, 0);
}

// Any task may have run on that CPU during the gap, so no open tree can be trusted.
void CallNesting::on_loss(const Loss& loss) {
  abandon_all(Call::State::cut);
  sink_.on_loss(loss);
}

void CallNesting::on_task_change(const TaskChange& change) {
  now_ns_ = std::max(now_ns_, change.ts_ns);
  if (change.kind == TaskChange::Kind::exec && change.old_tid != change.tid) {
    on_task_end(change.tid);
    follow_exec(tasks_, change);
    recent_tasks_.forget();
  } else if (const auto task = tasks_.find(change.tid); change.kind == TaskChange::Kind::exit && task != tasks_.end()) {
    task->second.exited_ns = change.ts_ns;
  }
}

void CallNesting::on_task_end(Tid tid) {
  stacks_.erase(tid);
  recent_tasks_.forget();
  if (auto task = tasks_.extract(tid)) abandon_tree(task.mapped(), Call::State::exited);
}

void CallNesting::on_end() {
  abandon_all(Call::State::running);
  sink_.on_end();
}

std::set<std::string> CallNesting::what_was_hit() const {
  std::set<std::string> hit;
  for (const Function& function : functions_) {
    if (function.was_root) hit.insert({function.name, function.root->typed});
  }
  return hit;
}

}  // namespace zond
