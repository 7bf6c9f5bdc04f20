#pragma once

#include "engine/tracefs/events/selection.h"
#include "engine/tracefs/hist/aggregation.h"

namespace zond {

// A step, and what it is for: its failure is explained, or got around, in those terms.
struct PlannedStep {
  enum class Purpose : uint8_t {
    other,
    probe,
    buffer_size,
    numbered_filter,
    graph_tracer,
    process,
    trigger,
    ring_trigger,
    named_tracer
  };

  Step step;
  Purpose purpose = Purpose::other;
  size_t probe = 0;  // for Purpose::probe, an index into Selection::dynamic_probes
};

// A ring buffer to read.
struct PlannedBuffer {
  std::string directory;  // "instances/NAME/", or empty for the top level
  bool is_for_tasks = false;
  bool is_read_as_text = false;  // so its pages are left alone
};

// A file that is read when the capture has stopped, and becomes an attachment of its trace.
struct KeptText {
  std::string name;
  std::string path;
};

// Where the text of trace_printk comes from.
enum class PrintkWay : uint8_t { none, top_level, redirected, as_text };

// All that a capture does to the kernel, and how to read what comes back.
struct Plan {
  TracerChoice choice;
  Selection selection;
  std::vector<PlannedStep> steps;
  std::vector<Action> switch_on;
  std::vector<Action> switch_off;
  std::vector<PlannedBuffer> buffers;
  std::vector<KeptText> kept_texts;
  Aggregation aggregation;
  bool kernel_narrows_cpus = false;
  std::string clock = "mono";  // the one that is the same on all CPUs, and that the agent can read too
  PrintkWay printk = PrintkWay::none;
  std::optional<std::string> marker_buffer;  // whose files the command is lent
  std::vector<wire::Alarm> alarms;
  std::vector<std::string> task_tables;  // hist files that hold the start of each task's call

  void add(Action apply, std::vector<Action> undo = {}) { steps.push_back({{std::move(apply), std::move(undo)}}); }
  PlannedStep& last() { return steps.back(); }

  // Every kernel event of the capture, but for those that follow tasks.
  std::vector<ProbeEvent> events() const;
};

// It changes nothing, and reads only through Kernel::sources. The plan points into `kernel`. Throws Error.
Plan make_plan(const Sites& sites, const Question& question, const Kernel& kernel, const Session& session,
               const Setbacks& setbacks = {});

// The events that tell who a task is, in a buffer of their own so that no flood can push them out.
constexpr const char* kTaskEvents[] = {"task/task_newtask", "task/task_rename", "sched/sched_process_exec",
                                       "sched/sched_process_exit", "sched/sched_process_free"};
constexpr const char* kCgroupEvent = "cgroup/cgroup_attach_task";

}  // namespace zond
