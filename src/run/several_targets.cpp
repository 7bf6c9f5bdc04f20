#include "run/several_targets.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <tuple>

#include "base/interruption.h"
#include "base/process.h"
#include "output/diagnostics.h"
#include "run/views/view.h"

namespace zond {
namespace {

enum ChildStream : uint8_t { kResults, kErrors, kReport };

// A child's report starts with this if its work returned, whatever the status of the user's command.
constexpr char kWorkReturned = '+';

struct TargetChild {
  std::string host;
  pid_t pid = 0;
  std::array<Fd, 3> pipes;
  std::string errors;  // a line that has not ended
  std::string report;
};

// What the command, ssh or the agent has written to stderr.
void pass_on_errors(TargetChild& child, bool has_ended) {
  if (!child.errors.empty() && (has_ended || child.errors.size() > 65536)) child.errors += '\n';
  const size_t whole = child.errors.rfind('\n') + 1;
  TextBuffer text;
  for (const std::string_view line : split(std::string_view(child.errors).substr(0, whole), '\n')) {
    text.put_printable(child.host + ": ");
    text.put(line);
    text.put('\n');
  }
  child.errors.erase(0, whole);
  write_unless_stalled(STDERR_FILENO, text.view());
}

void read_from(TargetChild& child, ChildStream stream, HostColumn& column) {
  const std::string bytes = child.pipes[stream].read_some();
  const bool has_ended = !child.pipes[stream];
  if (stream == kResults) has_ended ? column.end(child.host) : column.add(child.host, bytes);
  if (stream == kReport) child.report += bytes;
  if (stream != kErrors) return;
  child.errors += bytes;
  pass_on_errors(child, has_ended);
}

void merge_until_all_end(std::vector<TargetChild>& children, Output& output, HostColumn& column) {
  for (bool has_told_them = false;;) {
    std::vector<pollfd> watched;
    for (const TargetChild& child : children) {
      for (const Fd& pipe : child.pipes) watched.push_back({.fd = pipe.get(), .events = POLLIN});
    }
    if (std::ranges::all_of(watched, [](const pollfd& pipe) { return pipe.fd < 0; })) return;
    watched.push_back({.fd = has_told_them ? -1 : interruption_fd(), .events = POLLIN});
    ::poll(watched.data(), watched.size(), 250);
    // Ctrl-C reaches them all, but a signal to this process or a closed stdout does not.
    if (is_interrupted() && !std::exchange(has_told_them, true)) {
      for (const TargetChild& child : children) ::kill(child.pid, SIGTERM);
    }
    for (size_t i = 0; i + 1 < watched.size(); ++i) {
      if (watched[i].revents != 0) read_from(children[i / 3], static_cast<ChildStream>(i % 3), column);
    }
    output.flush();
    output.check_reader();
  }
}

int gather(std::vector<TargetChild>& children, Format format, const WriteTotals& write_totals) {
  catch_interruptions();
  Output output(STDOUT_FILENO, format);
  size_t width = 0;
  for (const TargetChild& child : children) width = std::max(width, child.host.size());
  HostColumn column(output, width);
  merge_until_all_end(children, output, column);

  int status = 0;
  std::vector<TargetReport> reports;
  std::vector<std::string> failed;
  for (const TargetChild& child : children) {
    const int ending = wait_for_exit(child.pid);
    if (status == 0) status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 1;
    if (child.report.empty()) failed.push_back(child.host);
    if (child.report.size() > 1) reports.push_back({child.host, child.report.substr(1)});
    if (child.report.size() > 1 && child.report[0] != kWorkReturned) failed.push_back(child.host);
  }
  if (write_totals && !reports.empty()) write_totals(output, column, reports);
  column.write_summaries();
  output.flush();
  if (failed.empty()) return status;
  throw Error(std::to_string(failed.size()) + " of " + count_of(children.size(), "target") +
              " failed: " + join(failed, ", "));
}

int work_as_child(const Targets& one, const WorkOnTarget& work, const Fd& report_pipe) {
  std::string report;
  try {
    const int status = work(one, report);
    try_write_all(report_pipe.get(), kWorkReturned + report);
    return status;
  } catch (const Error&) {
    // What was counted before a link was lost still counts.
    if (!report.empty()) try_write_all(report_pipe.get(), '-' + report);
    throw;
  }
}

}  // namespace

int run_on_each_target(const Targets& targets, Format format, const WorkOnTarget& work,
                       const WriteTotals& write_totals) {
  if (std::string unused; !targets.are_several()) return work(targets, unused);
  std::vector<TargetChild> children;
  for (const Targets& one : targets.one_by_one()) {
    TargetChild child{.host = one.name()};
    std::array<Fd, 3> ends;
    for (size_t i = 0; i < ends.size(); ++i) std::tie(child.pipes[i], ends[i]) = make_pipe();
    child.pid = ::fork();
    if (child.pid < 0) throw SystemError("cannot start a process for " + child.host, errno);
    if (child.pid == 0) {
      ::prctl(PR_SET_PDEATHSIG, SIGTERM);
      children.clear();
      child.pipes = {};
      send_diagnostics_to([host = one.name(), errors = ::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3)](Diagnostic told) {
        told.message.insert(0, host + ": ");
        print_diagnostic(errors, told);
      });
      ::dup2(ends[kResults].get(), STDOUT_FILENO);
      ::dup2(ends[kErrors].get(), STDERR_FILENO);
      return work_as_child(one, work, ends[kReport]);
    }
    children.push_back(std::move(child));
  }
  return gather(children, format, write_totals);
}

}  // namespace zond
