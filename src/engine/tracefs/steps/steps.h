#pragma once

#include "engine/tracefs/plan.h"
#include "target/agent.h"

namespace zond {

// What the parts of the planner share while they add their steps.
struct Planning {
  const Question& question;
  const Kernel& kernel;
  const Session& session;
  const Setbacks& setbacks;
  Plan& plan;
};

inline Action write(std::string path, std::string text = {}) {
  return {Action::Op::write, std::move(path), std::move(text)};
}

inline Action append(std::string path, std::string text) {
  return {Action::Op::append, std::move(path), std::move(text)};
}

// Changes a setting that is not ours, and puts the old value back unless someone else has changed it since.
inline void borrow(Plan& plan, const std::string& path, std::string value, std::string_view old_value) {
  plan.add(write(path, std::move(value)), {write(path, std::string(old_value))});
  plan.last().step.is_borrowed = true;
}

inline void claim(Plan& plan, const char* thing) { plan.add({Action::Op::claim, thing}); }

void add_task_instance(const Planning& planning);

// Returns its directory, "instances/NAME/". That of the top level is empty.
std::string add_capture_instance(const Planning& planning);
std::string add_instance_for_ends(const Planning& planning);

void borrow_top_level(const Planning& planning);

// Sets a per-buffer option, unless the buffer already has that value.
void set_option(const Planning& planning, const std::string& directory, const std::string& name, bool value);

// Narrows the buffer to the scope's tasks. `list` is set_event_pid or set_ftrace_pid, with its option for forks.
void follow_tasks(const Planning& planning, const std::string& directory, const std::string& list,
                  const std::string& fork_option);

void add_probe_definitions(const Planning& planning);

// The part of the probe's condition that the kernel can test just as zond would; empty if there is none.
std::string kernel_filter_of(const DynamicProbe& probe);

// The event that perf samples for --user-stack. A uprobe cannot serve both tracefs and perf, so it has a twin.
std::string sampled_event_of(const DynamicProbe& probe);

// Filters and enables the selection's dynamic probes and static events in our instance.
void add_event_steps(const Planning& planning, const std::string& directory);

inline std::string on_chosen_cpus(const Scope& scope) {
  return join(each_of(scope.cpus, [](uint32_t cpu) { return "CPU == " + std::to_string(cpu); }), " || ");
}

// A filter that leaves out what zond does, but not the interrupts that land on it.
std::string not_by_zond(const Session& session, const ProbeEvent& event, bool is_in_program);

// Where the kernel cannot unwind past a return probe, StackMender finishes a stack from the one that was taken when
// the call began. This gives each return probe that has no entry probe one for that purpose.
void add_entries_for_return_stacks(const Planning& planning);

// Newer kernels copy what a system call's arguments point to, such as all that is written, into its event. This
// switches that off in the capture's instance, unless a probe names such a field. The kernel has one switch for all
// events, so this throws Error if some of them ask for their data and others do not.
void add_user_data_step(const Planning& planning, const std::string& directory);

// The function tracer or function_graph, in the buffer at `directory`.
void add_tracer_steps(const Planning& planning, const std::string& directory);

void add_profiler_steps(const Planning& planning);

// These throw Error, with the CONFIG_ option and the nearest thing that works, for what the kernel lacks.
void require_named_tracer(const Question& question, const Kernel& kernel);
// The tracepoints that the verb needs by itself.
void select_named_events(const Selecting& selecting);

// Adds to Kernel::files what only that tracer needs.
void survey_for_tracer(Agent& agent, Kernel& kernel, std::string_view tracer);

// All the steps for Needs::tracer. Throws Error if it would disturb someone.
void add_named_tracer_steps(const Planning& planning);

// trace_printk writes to one buffer for the whole machine. This takes the way to it that disturbs nobody, and the
// clock that goes with that way. Throws Error if there is none.
void choose_printk_way(const Planning& planning);

// `instance` is the capture's own.
void add_printk_steps(const Planning& planning, const std::string& instance);

// An event that a trigger can hang on, with what is needed to put a condition in the kernel's terms.
struct TriggerEvent {
  ProbeEvent event;
  std::vector<std::string> fetched;  // a dynamic probe's own fields
  bool takes_any_field = false;      // a tracepoint
  std::string required_filter;       // events that fail it are not the probe's at all
};

struct RingTrigger {
  std::optional<TriggerEvent> entry;
  TriggerEvent hit;  // with an entry, its exit
};

// For --until, the kernel itself tests the condition and stops the ring, so that nothing is copied while it waits, and
// nothing is overwritten after the hit.
// Selects the events of those probes, so that the hit is in the recording too, and returns their triggers.
std::vector<RingTrigger> select_triggers(const Selecting& selecting, const std::vector<ResolvedProbe>& probes);

void add_ring_trigger_steps(const Planning& planning, const std::vector<RingTrigger>& triggers,
                            const std::string& instance);

// The second half of make_plan(), for a plan whose tracer and selection are chosen.
void add_steps(const Planning& planning, const std::vector<RingTrigger>& triggers);

}  // namespace zond
