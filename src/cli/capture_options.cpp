#include "cli/capture_options.h"

#include "base/units.h"
#include "probe/condition.h"

#include <fmt/format.h>

namespace zond {
namespace {

// What such a command mounts would stay inside the mount namespace that lending it the files takes.
bool mentions_mounting(const std::vector<std::string>& command) {
  std::string text = join(command, " ");
  std::ranges::replace_if(
      text, [](char c) { return !is_identifier_char(c); }, ' ');
  const std::vector<std::string_view> words = split_words(text);
  return includes(words, "mount") || includes(words, "umount");
}

// A record of perf's has less than 64K for the stack, the registers and the kernel's frames.
uint32_t stack_size_value(const std::string& text) {
  const uint64_t bytes = size_value(text);
  if (bytes < kKibibyte || bytes > 64 * kKibibyte) throw UsageError("expected 1K to 64K, not '" + text + "'");
  return std::min(bytes, 62 * kKibibyte) / 8 * 8;
}

// A second would silently take the place of the first.
void take_file(std::string& path, const std::string& text) {
  if (text.empty()) throw UsageError("expected the name of a file");
  if (!path.empty() && path != text) throw UsageError("expected one file, not both '" + path + "' and '" + text + "'");
  path = text;
}

uint32_t room_value(const std::string& text) {
  const uint32_t room = positive_value(text);
  if (room > SpanOptions::kMostRoom) throw UsageError("the most is " + std::to_string(SpanOptions::kMostRoom));
  return room;
}

}  // namespace

void CaptureOptions::declare_probes(Options& options) {
  options.positionals("PROBE", probes,
                      "WHERE [VALUE...] [if CONDITION], or a span: START until END [on KEY,...]; each as one word");
}

void CaptureOptions::declare_range(Options& options) {
  options.value("--from", "TIME", input.from, time_value,
                "Start at this time of the recording: 33.967264, or +250ms after its first event");
  options.value("--to", "TIME", input.to, time_value, "End at this time");
}

void CaptureOptions::declare_reach(Options& options, GraphReach& reach) {
  options.value("--depth", "N", reach.depth, positive_value, "Show N levels; 1 is the roots alone");
  options.value("--exclude", "GLOB", reach.excluded, text_value, "Leave out these functions, and all that they call");
  options.value("--include", "GLOB", reach.included, text_value,
                "In a program, add these functions: those that are reached through pointers, or lie in libraries");
  options.flag("--kernel", reach.enters_kernel, "In a program, go on below each system call and page fault");
}

void CaptureOptions::declare_save(Options& options, const std::string& names, const std::string& help) {
  const auto take = [this](const std::string& text) {
    if (text == "-") throw UsageError("expected the name of a file");
    take_file(save.path, text);
  };
  const auto version_value = [](auto& text) { return choice_value<int>(text, {{"6", 6}, {"7", 7}}, "6 or 7"); };
  options.value(names, "FILE", take, help);
  options.value("--file-version", "N", save.version, version_value,
                "Of trace.dat: 7, with zstd (the default), or 6 for older tools");
}

void CaptureOptions::declare_text(Options& options) {
  question.messages.marks = true;
  options.flag("--printk", question.messages.printk, "Merge in the text of trace_printk");
  options.flag("--no-markers", no_markers, "Take no marks, and leave COMMAND the machine's own trace_marker");
}

void CaptureOptions::declare_narrowing(Options& options) {
  Scope& scope = question.scope;
  options.value(
      "-p,--pid", "PID,...", [&](auto& text) { add_id_values(text, scope.processes); },
      "Only these processes, with all their threads");
  options.value(
      "-t,--tid", "TID,...", [&](auto& text) { add_id_values(text, scope.threads); }, "Only these threads");
  options.value("--comm", "NAME", scope.names, text_value, "Only tasks of this name, or glob");
  options.value("--cgroup", "PATH", scope.cgroup, text_value, "Only the processes of this cgroup: one container");
  options.value(
      "--cpu", "LIST", [&](auto& text) { add_cpu_values(text, scope.cpus); }, "Only these CPUs: 0,2-3");
  options.value(
      "--filter", "CONDITION",
      [&](auto& text) {
        Condition::parse(text);
        question.filter = both_conditions(question.filter, text);
      },
      "An `if` for every probe that has those fields");
  options.flag("--decode", question.decodes, "Show flags by name, descriptors with their paths, addresses and structs");
  options.flag("--open", question.spans.only_open, "Of spans, only those that never ended");
  options.value("--max-open", "N", question.spans.room, room_value,
                fmt::format("Room for N open spans: {}, up to {}", SpanOptions().room, SpanOptions::kMostRoom));
}

void CaptureOptions::declare(Options& options, bool with_save) {
  options.group("What to capture");
  options.value("-d,--duration", "TIME", question.limits.duration_ns, duration_value,
                "Stop after this long: 4, 250ms, 2m. Else at Ctrl-C, or when the command ends");
  declare_narrowing(options);
  options.flag("--stack", question.stacks.kernel, "Show the kernel stack of each hit (trace)");
  options.flag("--user-stack", question.stacks.user, "Show the program's stack at each hit (trace)");
  options.value("--stack-size", "SIZE", question.stacks.user_bytes, stack_size_value,
                "How much of a program's stack to copy for unwinding: 16K for hits, 32K for samples, up to 64K");
  options.flag("-a,--all", all, "Capture everything while COMMAND runs, not just it and its children");
  options.value("--user", "NAME", user, text_value, "Run COMMAND as this user");

  options.value("--module", "NAME", question.modules, module_value,
                "A module that may be loaded later, or its .ko; without a probe, all its functions");
  options.flag("--paused", question.starts_paused,
               "Start with the recording off, until the program or `zond mark --start` switches it on");
  options.value("--max-rate", "N", question.limits.max_rate, positive_value,
                "Stop on the target if more than N events a second are recorded");

  options.group("Recordings");
  if (with_save) declare_save(options, "--save", "Also save the events in a trace.dat");
  options.value(
      "-i,--input", "FILE", [this](auto& text) { take_file(input.path, text); },
      "Read a trace.dat, or the text of ftrace or perf, in place of the kernel; - for stdin");
  declare_range(options);

  options.group("How");
  formats.declare(options);
  options.value(
      "--engine", "NAME", [this](auto& text) { take_engine(text); },
      "auto (the cheapest that gives the same answer), bpf or tracefs" + help_for_other_engines);
  options.value("-b,--buffer", "SIZE", question.limits.buffer_bytes, size_value,
                "The kernel's buffer for each CPU: 64K, 32M");
  options.value("--vmlinux", "FILE", question.kernel_debug_files, text_value,
                "The kernel, or a module, with debug information: for lines and local variables");
  options.flag("--named-values", question.has_only_named_values,
               "Read only the arguments that a probe names, and none for --filter, --by, --of or --sum");
  options.flag("--dry-run", is_dry_run, "Print the steps, and change nothing");
  options.flag("--take-over", question.consent.take_over, "Use a busy top-level buffer, erasing what it holds");
  options.flag("--unsafe-returns", question.consent.unsafe_returns,
               "Where a program's return cannot be seen safely, let the kernel replace the return address. That can "
               "crash any process that runs the function");
  declare_targets(options, targets);
}

void CaptureOptions::take_engine(const std::string& name) {
  question.engine = name == "bpf"       ? EngineChoice::bpf
                    : name == "tracefs" ? EngineChoice::tracefs
                                        : EngineChoice::automatic;
  if (name == "auto" || question.engine != EngineChoice::automatic) return;
  std::vector<std::string> names = {"auto", "bpf", "tracefs"};
  for (const auto& [other, choose] : other_engines) {
    if (other == name) return choose();
    names.push_back(other);
  }
  throw UsageError("expected " + join(std::span(names).first(names.size() - 1), ", ") + " or " + names.back() +
                   ", not '" + name + "'");
}

void CaptureOptions::check_for_tracer(const std::string& verb, bool wants_returns) {
  if (wants_returns || !probes.empty() || !question.filter.empty() || question.stacks.kernel || question.stacks.user)
    throw UsageError(verb + " takes no probes, conditions, returns or stacks: the tracer decides what it records");
  if (question.scope.narrows_tasks())
    throw UsageError(verb + " watches whole CPUs, and cannot be narrowed to some tasks");
  all = input.path.empty();
}

void CaptureOptions::check_for_recording() const {
  if (targets.is_remote())
    throw UsageError("-i reads a recording on this machine, so it cannot go with another target");
  const auto* hist = question.as<HistQuestion>();
  const GraphReach* reach = question.needs().reach;
  const std::pair<bool, const char*> live_only[] = {
      {hist != nullptr && hist->where == HistQuestion::Where::kernel, "--engine kernel"},
      {!question.command.empty(), "a command"},
      {all, "-a"},
      {reach != nullptr && !reach->included.empty(), "--include"},
      {!question.scope.cgroup.empty(), "--cgroup"},
      {!user.empty(), "--user"},
      {is_dry_run, "--dry-run"},
      {question.starts_paused, "--paused"},
      {question.limits.max_rate != 0, "--max-rate"},
      {!question.modules.empty(), "--module"},
      {question.consent.take_over, "--take-over"},
      {question.consent.unsafe_returns, "--unsafe-returns"},
      {question.limits.buffer_bytes.has_value(), "-b"},
      {question.stacks.user_bytes.has_value(), "--stack-size"},
      {no_markers, "--no-markers"},
      {!question.kernel_debug_files.empty(), "--vmlinux"},
      {question.needs().tracer_follows_functions, "--functions"},
      {question.engine != EngineChoice::automatic, "--engine"}};
  for (const auto& [is_given, name] : live_only) {
    if (is_given) throw UsageError(std::string(name) + " is for a live capture, and -i reads a recording");
  }
}

void CaptureOptions::check_for_capture() const {
  const std::string tracer(question.needs().tracer);
  const Activity activity = question.needs().activity;
  const bool has_own_events =
      question.as<LatencyQuestion>() || !tracer.empty() || (activity && !activity.is_of_every_task);
  if (probes.empty() && !has_own_events && question.modules.empty() && !question.messages.printk)
    throw UsageError("expected a probe, such as vfs_read or 'icmp*'", "`zond list` shows what can be probed");
  if (input.has_range()) throw UsageError("--from and --to are for a recording, which -i names");
  const auto* count = question.as<CountQuestion>();
  if (question.is_saved && count != nullptr && count->method == CountQuestion::Method::profiler)
    throw UsageError("the kernel's profiler has no events to save", "leave out --engine profiler");
  if (!tracer.empty() && (question.starts_paused || question.messages.printk || question.limits.max_rate != 0 ||
                          !question.modules.empty()))
    throw UsageError("the " + tracer + " tracer takes no --paused, --printk, --max-rate or --module");
  if (activity && (question.starts_paused || question.limits.max_rate != 0))
    throw UsageError("samples and waits take no --paused or --max-rate");
  if (!user.empty() && question.command.empty()) throw UsageError("--user is for `-- COMMAND`, and there is none");
  if (all && question.scope.narrows_by_id()) throw UsageError("-a captures everything, so it cannot go with -p or -t");
}

void CaptureOptions::check_for_any_source() const {
  if ((question.stacks.kernel || question.stacks.user) && !question.needs().values() && !question.needs().activity) {
    const std::string option = question.stacks.kernel ? "--stack" : "--user-stack";
    throw UsageError(option + " needs a line for each hit to show the stack under",
                     "`zond trace PROBE " + option + "` does that");
  }
}

RunSettings CaptureOptions::settings(VerbQuestion verb, const Invocation& invocation) {
  question.verb = std::move(verb);
  question.command = invocation.command;
  question.is_saved = !save.path.empty();
  command_line = invocation.command_line;
  input.path.empty() ? check_for_capture() : check_for_recording();
  check_for_any_source();
  format = formats.format();
  if (question.needs().stacks || question.needs().activity)
    question.stacks.kernel = question.stacks.user = question.needs().stacks;
  if (question.stacks.user_bytes && !question.unwinds_programs())
    throw UsageError("--stack-size is for the stacks of programs, and none are taken", "--user-stack takes them");

  for (const std::string& probe : probes)
    question.probes.push_back(about(kProbeSubject, [&] { return Probe::parse(probe); }));
  for (const std::string& module : question.modules) {
    if (probes.empty() && !question.as<LatencyQuestion>()) question.probes.push_back(Probe::parse("*:mod:" + module));
  }
  if (question.spans.only_open && input.path.empty() && !question.has_spans())
    throw UsageError("--open is for spans, and no probe is one", "a span is written as 'START until END'");
  question.decodes &= question.needs().values() || question.has_spans();
  question.messages.marks &= !no_markers;
  question.messages.lends_marker_files =
      !no_markers && question.needs().tracer.empty() &&
      (question.starts_paused || (question.messages.marks && !mentions_mounting(question.command)));
  // Beside -p or -t, the command only sets the time.
  question.scope.command_only =
      !question.command.empty() && !all && !question.scope.has_ids() && question.scope.cgroup.empty();
  return *this;
}

}  // namespace zond
