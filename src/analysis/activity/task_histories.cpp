#include "analysis/activity/task_histories.h"

namespace zond {
namespace {

History::Deed deed_of(const Stretch& wait) {
  if (wait.state == TimeState::sleep) return {.state = wait.state, .place = wait.place, .actor = wait.waker};
  // Where a task happened to be when it lost its CPU is not why it waited.
  return {.state = wait.state, .cpu = wait.cpu};
}

}  // namespace

TaskHistories::TaskHistories(const TraceInfo& info)
    : EventStage(reader_), info_(info), stacks_(info.symbols), reader_(info, stacks_, *this), interrupts_(info) {}

void TaskHistories::add_handler_time(Task& task, uint64_t until_ns) {
  if (!task.handler) return;
  task.history.add({.state = TimeState::irq, .actor = {stacks_.keep(task.handler->entry.name)}}, task.handler->from_ns,
                   until_ns);
}

void TaskHistories::on_event(const Event& event) {
  reader_.on_event(event);
  if (auto entry = interrupts_.entry_of(event)) {
    std::optional<Handler>& handler = tasks_[event.task_key()].handler;
    if (!handler || handler->entry.exit == entry->exit) handler = {std::move(*entry), event.ts_ns};
  } else if (interrupts_.is_exit(event)) {
    Task& task = tasks_[event.task_key()];
    if (!task.handler || !task.handler->entry.exit->matches(event)) return;
    add_handler_time(task, event.ts_ns);
    task.handler.reset();
  }
}

void TaskHistories::on_loss(const Loss& /*loss*/) {
  for (auto& [key, task] : tasks_) task.handler.reset();
}

void TaskHistories::on_stretch(const Stretch& stretch) {
  if (stretch.state == TimeState::cpu) {
    const Actor task{stacks_.keep(info_.tasks.name(stretch.tid, stretch.until_ns)), stretch.tid};
    return cpus_[stretch.cpu].add({.actor = task}, stretch.from_ns, stretch.until_ns);
  }
  Task& task = tasks_[stretch.tid];
  // On a real-time kernel a softirq can lose its CPU.
  add_handler_time(task, stretch.from_ns);
  if (task.handler) task.handler->from_ns = stretch.until_ns;
  task.history.add(deed_of(stretch), stretch.from_ns, stretch.until_ns);
}

// A sample is taken by an interrupt, whose time so far comes before it in the history.
void TaskHistories::on_sample(const Event& event, uint64_t /*period*/, const TaskPlace& place) {
  Task& task = tasks_[event.task_key()];
  add_handler_time(task, event.ts_ns);
  if (task.handler) task.handler->from_ns = event.ts_ns;
  task.history.add_sample({.is_in_softirq = task.handler && task.handler->entry.is_soft, .place = place}, event.ts_ns);
}

// A task that has ended may have woken one whose call is not over yet.
void TaskHistories::on_task_gone(Tid tid) {
  constexpr size_t kMostGoneTasks = 256;
  tasks_[tid].is_gone = true;
  gone_.push_back(tid);
  if (gone_.size() <= kMostGoneTasks) return;
  if (tasks_[gone_.front()].is_gone) tasks_.erase(gone_.front());
  gone_.pop_front();
}

void TaskHistories::explain(const Span& span, bool follows_others, Breakdown& into) const {
  constexpr int kLongestChainOfWakers = 3;
  size_t steps_left = 20'000;
  explain(span, {follows_others ? kLongestChainOfWakers : 0, 1, &steps_left}, into);
}

void TaskHistories::explain(const Span& span, const Search& search, Breakdown& into) const {
  auto running_ns = static_cast<double>(span.until_ns - span.from_ns);
  const auto take = [&](History::Piece piece) {
    const History::Deed& deed = piece.deed;
    if (*search.steps_left > 0) --*search.steps_left;
    if (deed.state == TimeState::cpu) {
      if (deed.is_in_softirq == span.is_in_interrupt) into.add_samples(deed.place, piece.samples * search.weight);
      return;
    }
    const bool is_interrupt = deed.state == TimeState::irq;
    piece.ns = std::min(piece.ns, running_ns);
    if (piece.ns <= 0 || (is_interrupt && span.is_in_interrupt)) return;
    running_ns -= piece.ns;
    Breakdown::Share& share =
        into.add_wait({deed.state, deed.place, is_interrupt ? deed.actor.comm : ""}, piece.ns * search.weight);
    if (search.depth == 0 || is_interrupt) return;
    if (deed.actor) return follow(deed.actor, piece, search, share);
    const auto cpu = cpus_.find(deed.cpu);
    if (deed.state != TimeState::runqueue || cpu == cpus_.end()) return;
    const Search of_turns{1, search.weight * piece.ns / static_cast<double>(piece.until_ns - piece.from_ns),
                          search.steps_left};
    cpu->second.visit(piece.from_ns, piece.until_ns, [&](const History::Piece& turn) {
      if (turn.deed.actor.tid != span.task) follow(turn.deed.actor, turn, of_turns, share);
    });
  };

  if (span.from_ns >= span.until_ns) return;
  if (const auto task = tasks_.find(span.task); task != tasks_.end())
    task->second.history.visit(span.from_ns, span.until_ns, take);
  reader_.visit_open(static_cast<Tid>(span.task), [&](const Stretch& open) {
    if (open.state == TimeState::cpu || std::max(open.from_ns, span.from_ns) >= std::min(open.until_ns, span.until_ns))
      return;
    const History::Piece whole{deed_of(open), open.from_ns, open.until_ns,
                               static_cast<double>(open.until_ns - open.from_ns)};
    take(whole.within(span.from_ns, span.until_ns));
  });
  into.add_running(running_ns * search.weight);
}

void TaskHistories::follow(const Actor& actor, const History::Piece& wait, const Search& search,
                           Breakdown::Share& into) const {
  const double ns = wait.ns * search.weight;
  Involved* other = into.involve(actor, ns);
  if (other == nullptr) return;
  other->note_wait(actor, ns);
  const auto task = tasks_.find(actor.tid);
  if (task == tasks_.end() || *search.steps_left == 0) return;
  explain({actor.tid, std::max(wait.from_ns, task->second.first_ns), wait.until_ns},
          {search.depth - 1, ns / static_cast<double>(wait.until_ns - wait.from_ns), search.steps_left},
          other->meanwhile);
}

}  // namespace zond
