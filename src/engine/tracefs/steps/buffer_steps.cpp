#include <fmt/core.h>
#include <fmt/format.h>

#include "engine/tracefs/sharing.h"
#include "engine/tracefs/state.h"
#include "engine/tracefs/steps/steps.h"

namespace zond {
namespace {

uint64_t buffer_kibibytes(const Planning& planning) {
  if (planning.plan.aggregation.replaces_events()) return 64;
  const uint64_t share = planning.kernel.available_memory / std::max<size_t>(planning.kernel.online_cpus.size(), 1);
  const uint64_t usual = planning.question.needs().callees() ? 16 * kMebibyte : 8 * kMebibyte;
  const uint64_t bytes = planning.question.limits.buffer_bytes.value_or(std::clamp(share / 32, 256 * kKibibyte, usual));
  if (planning.question.limits.buffer_bytes && bytes > share / 2) {
    throw Error(
        fmt::format("a buffer of {} KiB for each CPU would take over half of the free memory", bytes / kKibibyte),
        fmt::format("the most for this machine now is -b {}K", share / 2 / kKibibyte));
  }
  return (bytes + kKibibyte - 1) / kKibibyte;
}

// Groups of 32 bits in hex, the highest first.
std::string cpu_mask(const std::vector<uint32_t>& cpus) {
  std::vector<uint32_t> words(cpus.back() / 32 + 1);
  for (const uint32_t cpu : cpus) words[cpu / 32] |= 1U << cpu % 32;
  std::string mask = fmt::format("{:x}", words.back());
  for (size_t i = words.size() - 1; i-- > 0;) mask += fmt::format(",{:08x}", words[i]);
  return mask;
}

std::string add_instance(const Planning& planning, const std::string& name) {
  Plan& plan = planning.plan;
  std::string directory = "instances/" + name + "/";
  plan.add({Action::Op::make_directory, "instances/" + name}, {{Action::Op::remove_directory, "instances/" + name}});
  plan.add(write(directory + "tracing_on", "0"));
  plan.add(write(directory + "trace_clock", plan.clock));
  // Overwriting is what makes the kernel mark where events were lost.
  set_option(planning, directory, "overwrite", true);
  set_option(planning, directory, "userstacktrace", false);
  return directory;
}

void size_buffer(const Planning& planning, const std::string& directory) {
  planning.plan.add(write(directory + "buffer_size_kb", std::to_string(buffer_kibibytes(planning))));
  planning.plan.last().purpose = PlannedStep::Purpose::buffer_size;
}

// Should both programs be killed, the kernel itself then stops the recording and frees its memory.
// A ring must outlive its agent, for another one to save it.
void free_with_agent(const Planning& planning, const std::string& directory) {
  if (planning.question.needs().ring) return;
  set_option(planning, directory, "disable_on_free", true);
  planning.plan.add({Action::Op::hold, directory + "free_buffer"}, {{Action::Op::release, directory + "free_buffer"}});
}

// The main buffer is the one that marks go to, and that a program or `zond mark` starts and stops.
void add_switch(const Planning& planning, const std::string& directory) {
  Plan& plan = planning.plan;
  const Question& question = planning.question;
  const bool is_main = directory.empty() == plan.choice.on_top_level;
  plan.buffers.push_back({directory});
  if (!is_main || !question.starts_paused) plan.switch_on.push_back(write(directory + "tracing_on", "1"));
  plan.switch_off.push_back(write(directory + "tracing_on", "0"));
  if (question.needs().ring) plan.alarms.push_back({directory + "tracing_on", "0"});
  if (!is_main) return;
  set_option(planning, directory, "markers", true);
  if (question.messages.lends_marker_files) plan.marker_buffer = directory;
}

// A buffer that was never used reads "7 (expanded: 1408)". Writing 7 back would leave it tiny for good.
std::string_view usable_size(std::string_view size) {
  if (!contains(size, "expanded")) return size;
  take_until(size, ':');
  return trim(take_until(size, ')'));
}

}  // namespace

void set_option(const Planning& planning, const std::string& directory, const std::string& name, bool value) {
  // A new instance starts with the top level's options, but for those that follow forks.
  const bool is_on = option_is_on(planning.kernel, name) && (directory.empty() || !name.ends_with("-fork"));
  if (is_on == value) return;
  if (directory.empty()) return borrow(planning.plan, "options/" + name, value ? "1" : "0", is_on ? "1" : "0");
  planning.plan.add(write(directory + "options/" + name, value ? "1" : "0"));
}

void add_task_instance(const Planning& planning) {
  if (!planning.kernel.files.has("events/task/task_rename")) return;
  Plan& plan = planning.plan;
  const std::string directory = add_instance(planning, planning.session.name + "_tasks");
  set_option(planning, directory, "stacktrace", false);
  // Enabling an event also gives the top-level buffer its proper size. If an instance were resized before that had
  // happened, Linux 6.1 would leave the top level tiny for its next user.
  for (const char* event : kTaskEvents) plan.add(write(directory + "events/" + event + "/enable", "1"));
  if (!planning.question.scope.cgroup.empty()) plan.add(write(directory + "events/" + kCgroupEvent + "/enable", "1"));
  plan.add(write(directory + "tracing_on", "1"));
  plan.buffers.push_back({.directory = directory, .is_for_tasks = true});
  // A ring may be armed again, and tasks come and go meanwhile.
  if (!planning.question.needs().ring) plan.switch_off.push_back(write(directory + "tracing_on", "0"));
}

std::string add_capture_instance(const Planning& planning) {
  Plan& plan = planning.plan;
  // zond/marker.h takes an instance of the session's bare name for the main buffer.
  std::string directory = add_instance(planning, planning.session.name + (plan.choice.on_top_level ? "_events" : ""));
  size_buffer(planning, directory);
  set_option(planning, directory, "stacktrace", planning.question.stacks.kernel || keys_need_stacks(planning));
  if (plan.kernel_narrows_cpus) plan.add(write(directory + "tracing_cpumask", cpu_mask(planning.question.scope.cpus)));
  free_with_agent(planning, directory);
  add_switch(planning, directory);
  return directory;
}

std::string add_instance_for_ends(const Planning& planning) {
  Plan& plan = planning.plan;
  std::string directory = add_instance(planning, planning.session.name + "_ends");
  size_buffer(planning, directory);
  set_option(planning, directory, "stacktrace", false);
  free_with_agent(planning, directory);
  // It is on for longer than the starts are, so that no span misses its end.
  plan.buffers.push_back({directory});
  plan.switch_on.insert(plan.switch_on.begin(), write(directory + "tracing_on", "1"));
  plan.switch_off.insert(plan.switch_off.begin(), write(directory + "tracing_on", "0"));
  return directory;
}

void borrow_top_level(const Planning& planning) {
  Plan& plan = planning.plan;
  const Files& files = planning.kernel.files;
  if (files.text("buffer_size_kb") == "X" || files.text("function_profile_enabled") == "1") {
    throw Error("cannot take over the top-level buffer: " + why_top_level_is_busy(planning.kernel),
                "zond could not restore that afterwards");
  }
  claim(plan, kTopLevelClaim);
  plan.add(write("tracing_on", "0"), {write("tracing_on", std::string(files.text("tracing_on")))});
  if (files.text("current_tracer") != "nop") borrow(plan, "current_tracer", "nop", files.text("current_tracer"));
  for (const char* list : {"set_event", "set_ftrace_pid", "set_ftrace_notrace_pid"}) {
    if (!files.entries(list).empty()) borrow(plan, list, "", join(files.entries(list), "\n"));
  }
  borrow(plan, "trace_clock", plan.clock, top_level_clock(planning.kernel));
  borrow(plan, "buffer_size_kb", std::to_string(buffer_kibibytes(planning)), usable_size(files.text("buffer_size_kb")));
  plan.last().purpose = PlannedStep::Purpose::buffer_size;
  borrow(plan, "tracing_cpumask", cpu_mask(planning.kernel.possible_cpus), files.text("tracing_cpumask"));
  set_option(planning, "", "overwrite", true);
  add_switch(planning, "");
}

void follow_tasks(const Planning& planning, const std::string& directory, const std::string& list,
                  const std::string& fork_option) {
  const Scope& scope = planning.question.scope;
  Plan& plan = planning.plan;
  const std::string path = directory + list;
  const std::vector<Action> undo = directory.empty() ? std::vector{write(path)} : std::vector<Action>();
  set_option(planning, directory, fork_option, scope.command_only || !scope.processes.empty());
  if (scope.command_only) {
    const Tid command = planning.session.command;
    plan.add(append(path, command != 0 ? std::to_string(command) : "COMMAND_PID"), undo);
  }
  for (const Tid thread : scope.threads) plan.add({Action::Op::append_task, path, std::to_string(thread)}, undo);
  for (const Tid process : scope.processes) {
    plan.add({Action::Op::append_threads, path, std::to_string(process)}, undo);
    plan.last().purpose = PlannedStep::Purpose::process;
  }
}

}  // namespace zond
