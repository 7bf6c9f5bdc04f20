#include "cli/capture_options.h"

#include "base/error.h"
#include "base/strings.h"
#include "plan/awaited_modules.h"
#include "probe/condition.h"

namespace zond {
namespace {

// What such a command mounts would stay inside the mount namespace that lending it the files takes.
bool mentions_mounting(const std::vector<std::string>& command) {
  std::string text = join(command, " ");
  std::replace_if(
      text.begin(), text.end(), [](char c) { return !is_identifier_char(c); }, ' ');
  const std::vector<std::string_view> words = split_words(text);
  return includes(words, "mount") || includes(words, "umount");
}

}  // namespace

void CaptureOptions::declare_text(Options& options) {
  request.shows_marks = true;
  options.flag("--printk", request.printk, "Merge in the text of trace_printk");
  options.flag("--no-markers", no_markers, "Take no marks, and leave COMMAND the machine's own trace_marker");
}

void CaptureOptions::declare_narrowing(Options& options) {
  Scope& scope = request.scope;
  options.value(
      "-p,--pid", "PID,...", [&](auto& text) { add_id_values(text, scope.processes); },
      "Only these processes, with all their threads");
  options.value(
      "-t,--tid", "TID,...", [&](auto& text) { add_id_values(text, scope.threads); }, "Only these threads");
  options.value(
      "--comm", "NAME", [&](auto& text) { scope.names.push_back(text); }, "Only tasks of this name, or glob");
  options.value(
      "--cgroup", "PATH", [&](auto& text) { scope.cgroup = text; }, "Only the processes of this cgroup: one container");
  options.value(
      "--cpu", "LIST", [&](auto& text) { add_cpu_values(text, scope.cpus); }, "Only these CPUs: 0,2-3");
  options.value(
      "--filter", "CONDITION",
      [&](auto& text) {
        Condition::parse(text);
        request.filter = both_conditions(request.filter, text);
      },
      "An `if` for every probe that has those fields");
}

void CaptureOptions::declare(Options& options, bool with_save) {
  options.group("What to capture");
  options.value(
      "-d,--duration", "TIME", [&](auto& text) { duration_ns = duration_value(text); },
      "Stop after this long: 4, 250ms, 2m. Else at Ctrl-C, or when the command ends");
  declare_narrowing(options);
  options.flag("--stack", request.stack, "Show the kernel stack of each hit (trace)");
  options.flag("--user-stack", request.user_stack, "Show the program's stack at each hit (trace)");
  options.flag("-a,--all", all, "Capture everything while COMMAND runs, not just it and its children");
  options.value(
      "--user", "NAME", [&](auto& text) { user = text; }, "Run COMMAND as this user");

  options.value(
      "--module", "NAME", [&](auto& text) { request.modules.push_back(module_named_by(text)); },
      "A module that may be loaded later, or its .ko; without a probe, all its functions");
  options.flag("--paused", request.paused,
               "Start with the recording off, until the program or `zond mark --start` switches it on");
  options.value(
      "--max-rate", "N", [&](auto& text) { request.max_rate = positive_value(text); },
      "Stop on the target if more than N events a second are recorded");

  options.group("Recordings");
  if (with_save) save.declare(options, "--save", "Also save the events in a trace.dat");
  options.value(
      "-i,--input", "FILE", [&](auto& text) { input.path = text; },
      "Read a trace.dat or ftrace text in place of the kernel; - for stdin");
  input.declare_range(options);

  options.group("How");
  format.declare(options);
  options.value(
      "-b,--buffer", "SIZE", [&](auto& text) { request.buffer_bytes = size_value(text); },
      "The kernel's buffer for each CPU: 64K, 32M");
  options.value(
      "--vmlinux", "FILE", [&](auto& text) { request.kernel_debug_files.push_back(text); },
      "The kernel, or a module, with debug information: for lines and local variables");
  options.flag("--dry-run", dry_run, "Print the steps, and change nothing");
  options.flag("--take-over", request.take_over, "Use a busy top-level buffer, erasing what it holds");
  options.flag("--unsafe-returns", request.unsafe_returns,
               "Where a program's return cannot be seen safely, let the kernel replace the return address. That can "
               "crash any process that runs the function");
  target.declare(options);
}

CaptureOptions CaptureOptions::narrowed_to(const TargetOptions& one) const {
  CaptureOptions narrowed = *this;
  narrowed.target = one;
  narrowed.save.path = one.own_file(save.path);
  return narrowed;
}

CaptureSettings CaptureOptions::settings(const Invocation& invocation) const {
  if (probes.empty() && request.tracepoints.empty() && request.tracer.empty() && request.modules.empty() &&
      !request.printk)
    throw UsageError("expected a probe, such as vfs_read or 'icmp*'", "`zond list` shows what can be probed");
  if (input.has_range()) throw UsageError("--from and --to are for a recording, which -i names");
  if (!save.path.empty() && request.engine == Request::Engine::profiler) {
    throw UsageError("the kernel's profiler has no events to save", "leave out --engine profiler");
  }
  if (!request.tracer.empty() &&
      (request.paused || request.printk || request.max_rate != 0 || !request.modules.empty()))
    throw UsageError("the " + request.tracer + " tracer takes no --paused, --printk, --max-rate or --module");
  if (!user.empty() && invocation.command.empty()) throw UsageError("--user is for `-- COMMAND`, and there is none");
  if (all && request.scope.narrows_by_id()) throw UsageError("-a captures everything, so it cannot go with -p or -t");
  if ((request.stack || request.user_stack) && request.question != Request::Question::trace) {
    const std::string option = request.stack ? "--stack" : "--user-stack";
    throw UsageError(option + " needs a line for each hit to show the stack under",
                     "`zond trace PROBE " + option + "` does that");
  }

  CaptureSettings settings{.request = request,
                           .command = {invocation.command, format.format() != Format::text, user},
                           .duration_ns = duration_ns,
                           .command_line = invocation.command_line,
                           .note = [](const std::string& note) { tell_user(note); }};
  for (const std::string& probe : probes) settings.request.probes.push_back(Probe::parse(probe));
  for (const std::string& module :
       probes.empty() && request.tracepoints.empty() ? request.modules : std::vector<std::string>())
    settings.request.probes.push_back(Probe::parse("*:mod:" + module));
  if (!invocation.command.empty()) settings.request.program = invocation.command.front();
  settings.is_saved = !save.path.empty();
  settings.request.shows_marks = request.shows_marks && !no_markers;
  settings.request.lends_marker_files =
      !no_markers && request.tracer.empty() &&
      (request.paused || (request.shows_marks && !mentions_mounting(invocation.command)));
  if (!save.path.empty()) settings.request.why_events_are_needed = "--save needs the events";
  // Beside -p or -t, the command only sets the time.
  settings.request.scope.command_only =
      !invocation.command.empty() && !all && !request.scope.narrows_by_id() && request.scope.cgroup.empty();
  return settings;
}

}  // namespace zond
