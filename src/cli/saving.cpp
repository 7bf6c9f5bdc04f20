#include "cli/saving.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/strings.h"
#include "base/units.h"
#include "output/output.h"

namespace zond {

Saving::Saving(const SaveOptions& options, const Request& request, const Invocation& invocation, const TraceInfo& info)
    : path_(options.path),
      recorder_({options.path, options.version, invocation.command_line, request.scope.cpus, request.stack,
                 request.ring.has_value()},
                info) {}

EventSink& Saving::before(EventSink& next, bool shows_progress) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on the file's size is then an error like a full disk.
  recorder_.prepare();
  next_ = &next;
  const char* terminal = std::getenv("TERM");
  shows_progress_ =
      shows_progress && ::isatty(STDERR_FILENO) == 1 && (terminal == nullptr || terminal != std::string_view("dumb"));
  return *this;
}

void Saving::on_event(const Event& event) {
  recorder_.on_event(event);
  next_->on_event(event);
}

void Saving::on_loss(const Loss& loss) {
  lost_ += loss.count.value_or(0);
  recorder_.on_loss(loss);
  next_->on_loss(loss);
}

void Saving::on_task_change(const TaskChange& change) {
  recorder_.on_task_change(change);
  next_->on_task_change(change);
}

void Saving::on_task_end(Tid tid) {
  recorder_.on_task_end(tid);
  next_->on_task_end(tid);
}

void Saving::on_time(uint64_t ts_ns) {
  recorder_.on_time(ts_ns);
  next_->on_time(ts_ns);
  if (!shows_progress_ || ts_ns - shown_at_ns_ < 200 * kMillisecond) return;
  shown_at_ns_ = ts_ns;
  // The cursor goes back to the start, so that whatever else is printed replaces this.
  try_write_all(STDERR_FILENO, "\033[K" + count_of(recorder_.event_count(), "event") + ", " +
                                   describe_size(recorder_.bytes_written()) +
                                   (lost_ == 0 ? "" : ", " + std::to_string(lost_) + " lost") + "\r");
}

void Saving::erase_progress() {
  if (std::exchange(shown_at_ns_, 0) != 0) try_write_all(STDERR_FILENO, "\033[K");
}

void Saving::finish(const TraceTotals& totals) {
  erase_progress();
  recorder_.finish({std::max(totals.lost, lost_), totals.missed, totals.unparsed});
  tell_user("saved " + count_of(recorder_.event_count(), "event") + " in " + path_ + " (" +
            describe_size(recorder_.bytes_written()) + ")");
}

}  // namespace zond
