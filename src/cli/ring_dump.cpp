#include "cli/ring_dump.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/interruption.h"
#include "base/strings.h"
#include "output/output.h"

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

RingDump::RingDump(const SaveOptions& options, const Capture& capture, const Invocation& invocation,
                   std::string announcement)
    : path_(options.path),
      saving_(options, capture.request(), invocation, capture.info()),
      announcement_(std::move(announcement)) {}

void RingDump::on_time(uint64_t /*ts_ns*/) {
  if (!announcement_.empty()) tell_user(std::exchange(announcement_, ""));
}

// Before the first event there is no task that it could be about.
void RingDump::on_task_change(const TaskChange& change) {
  if (file_ != nullptr) file_->on_task_change(change);
}

// Empty if that fails too.
std::string RingDump::save_copy() {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "zond-ring.XXXXXX";
  const Fd file(error ? -1 : ::mkstemp(path.data()));
  if (file && saving_.recorder().try_copy_to(file.get())) return path;
  if (file) ::unlink(path.c_str());
  return {};
}

void RingDump::finish(const TraceTotals& totals, bool may_wait) {
  file();
  std::string copy;
  for (;;) {
    try {
      saving_.finish(totals);
      break;
    } catch (const Error& error) {
      if (saving_.recorder().is_all_at_its_path()) throw;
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
