#include "run/saving.h"

#include <fmt/format.h>

#include <csignal>
#include <cstdlib>

#include "base/interruption.h"
#include "base/paths.h"
#include "base/units.h"
#include "output/diagnostics.h"

namespace zond {
namespace {

// False if an interruption came first.
bool wait_for_trigger_signal() {
  while (!is_interrupted()) {
    if (take_trigger_signal()) return true;
    ::usleep(50'000);
  }
  return false;
}

}  // namespace

Saving::Saving(const RunSettings& settings, const std::string& path, const Question& question, const TraceInfo& info)
    : path_(path),
      recorder_({path, settings.save.version, settings.command_line, question.scope.cpus, question.stacks.kernel,
                 question.scope.command_only && question.limits.duration_ns == 0, question.needs().ring != nullptr},
                info) {}

EventSink& Saving::before(EventSink& next, bool shows_progress) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on the file's size is then an error like a full disk.
  recorder_.prepare();
  first_ = &recorder_;
  second_ = &next;
  const char* terminal = std::getenv("TERM");
  shows_progress_ =
      shows_progress && ::isatty(STDERR_FILENO) == 1 && (terminal == nullptr || terminal != std::string_view("dumb"));
  return *this;
}

void Saving::on_loss(const Loss& loss) {
  lost_ += loss.count.value_or(0);
  EventFork::on_loss(loss);
}

void Saving::on_time(uint64_t ts_ns) {
  EventFork::on_time(ts_ns);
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
  recorder_.finish({std::max(totals.lost, lost_), totals.missed, totals.unparsed, totals.flaw});
  tell_user({"saved " + count_of(recorder_.event_count(), "event") + " in " + path_ + " (" +
                 describe_size(recorder_.bytes_written()) + ")",
             "", Diagnostic::Kind::saved});
}

// Empty if that fails too.
std::string Saving::save_copy() {
  std::string path = temporary_folder() + "/zond-ring.XXXXXX";
  const Fd file(::mkstemp(path.data()));
  if (file && recorder_.try_copy_to(file.get())) return path;
  if (file) ::unlink(path.c_str());
  return {};
}

void Saving::finish_ring(const TraceTotals& totals, bool may_wait) {
  std::string copy;
  for (;;) {
    try {
      finish(totals);
      break;
    } catch (const Error& error) {
      if (recorder_.is_all_at_its_path()) throw;
      if (copy.empty()) copy = save_copy();
      const std::string where =
          copy.empty() ? ""
                       : fmt::format("the whole ring is in {}: `zond record --finish {} -o {}` makes a trace.dat of it",
                                     copy, shell_quote(copy), shell_quote(path_));
      if ((may_wait || copy.empty()) && !is_interrupted()) {
        take_trigger_signal();
        tell_user(error.what(), fmt::format("zond still holds the ring: make room, and `kill -USR1 {}` tries again{}",
                                            ::getpid(), copy.empty() ? ". Ctrl-C gives it up" : "\n" + where));
        if (wait_for_trigger_signal()) continue;
      }
      throw Error(error.what(),
                  copy.empty() ? "the ring is gone, but for any part that " + path_ + " has taken" : where);
    }
  }
  if (!copy.empty()) ::unlink(copy.c_str());
}

}  // namespace zond
