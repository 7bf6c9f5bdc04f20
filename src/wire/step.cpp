#include "wire/step.h"

#include <cinttypes>
#include <cstdio>

#include "base/strings.h"

namespace zond {

std::string describe(const Action& action) {
  const std::string words = join(split(action.text, '\n'), " ");
  const std::string echo = "echo " + (words.empty() ? "" : shell_quote(words) + " ");
  switch (action.op) {
    case Action::Op::write: return echo + "> " + action.path;
    case Action::Op::append:
    case Action::Op::remove_probe: return echo + ">> " + action.path;
    case Action::Op::make_directory: return "mkdir " + action.path;
    case Action::Op::remove_directory: return "rmdir " + action.path;
    case Action::Op::hold: return "keep " + action.path + " open";
    case Action::Op::release: return "close " + action.path;
    case Action::Op::append_threads: return "ls /proc/" + action.text + "/task >> " + action.path;
    case Action::Op::append_task: return echo + ">> " + action.path;
    case Action::Op::hold_as: return "exec " + action.text + "< " + shell_quote(action.path);
    case Action::Op::expect_lines:
      return "check that " + action.path + " lists just the " + count_of(split(action.text, '\n').size(), "name");
    case Action::Op::watch: return "perf_event_open a watchpoint for " + action.path;
    case Action::Op::guard: return "take a read lease on " + shell_quote(action.path);
    case Action::Op::unguard: return "give up the lease on " + shell_quote(action.path);
    case Action::Op::avoid_cpus: return "keep zond off CPU " + action.text;
    case Action::Op::claim: return "tell other zonds that " + action.path + " is in use";
    case Action::Op::bpf_create: return "bpf: create the map " + action.path;
    case Action::Op::bpf_load: return "bpf: load " + action.path;
    case Action::Op::bpf_attach: return "bpf: attach it " + action.path;
    case Action::Op::bpf_run: return "bpf: run it once, with " + action.path + " open";
    case Action::Op::bpf_store: return "bpf: " + action.path;
    case Action::Op::bpf_detach: return "bpf: detach all programs";
    case Action::Op::bpf_close: return "bpf: close all maps and programs";
  }
  return "an unknown action on " + action.path;
}

std::string describe(const Step& step) {
  if (step.apply.op != Action::Op::watch) return describe(step.apply);
  using Owner = wire::Watchpoint::Owner;
  const wire::Watchpoint& watch = step.watchpoint;
  char text[100];
  std::snprintf(text, sizeof text, ": 0x%" PRIx64 " %" PRIu64 " %s 0x%" PRIx64 " %s %s", watch.address, watch.size,
                watch.sees_reads ? "rw" : "w", watch.tag, watch.is_sampled ? "sampled" : "counted",
                watch.owner == Owner::cpus      ? "cpus"
                : watch.owner == Owner::process ? "process"
                                                : "command");
  std::string line = describe(step.apply) + text;
  for (const int32_t id : watch.ids) line += " " + std::to_string(id);
  return line;
}

std::string describe(const wire::SampledEvent& event) {
  std::string text = "perf_event_open " + event.name;
  if (event.counter) text += ", " + std::to_string(event.counter->rate) + " a second";
  if (!event.filter.empty()) text += " if " + event.filter;
  if (event.has_kernel_stack) text += ", with kernel stacks";
  return event.has_user_stack ? text + ", with user stacks" : text;
}

}  // namespace zond
