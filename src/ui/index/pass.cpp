#include "ui/index/pass.h"

#include "analysis/task_filter.h"

namespace zond {
namespace {

class Witness final : public EventStage {
 public:
  Witness(Pass::Seen& seen, IndexProgress& progress, EventSink& next)
      : EventStage(next), seen_(seen), progress_(progress) {}

  void on_event(const Event& event) override {
    if (++seen_.events % 65536 == 0) {
      progress_.events = seen_.events;
      if (progress_.is_cancelled) throw StopReading();
    }
    seen_.has_calls |= event.format->kind == EventKind::graph_entry || event.format->kind == EventKind::graph_exit;
    next_.on_event(event);
  }
  void on_loss(const Loss& loss) override {
    ++seen_.gaps;
    next_.on_loss(loss);
  }

 private:
  Pass::Seen& seen_;
  IndexProgress& progress_;
};

}  // namespace

void Pass::run(EventSink& sink) {
  const Scope& scope = question().scope;
  TaskFilter chosen(info(), scope.processes, scope.threads, scope.names, sink);
  Witness witness(seen_, progress_, scope.narrows_tasks() ? chosen : sink);
  const Ending ending = source_.read(witness, [] {});
  if (ending.is_given_up) throw Error("the reading was given up");
  seen_.totals = ending.totals;
  sink.on_end();
}

}  // namespace zond
