#include "model/latency_kinds.h"

namespace zond {

std::span<const LatencyKind> latency_kinds() {
  using enum LatencyKind::Tasks;
  using enum LatencyKind::Source;
  constexpr std::string_view kVectors =
      "irq_vectors:local_timer_entry irq_vectors:local_timer_exit irq_vectors:reschedule_entry "
      "irq_vectors:reschedule_exit irq_vectors:call_function_entry irq_vectors:call_function_exit "
      "irq_vectors:call_function_single_entry irq_vectors:call_function_single_exit irq_vectors:irq_work_entry "
      "irq_vectors:irq_work_exit";
  constexpr std::string_view kNoise = "osnoise:irq_noise osnoise:softirq_noise osnoise:thread_noise osnoise:nmi_noise";
  static constexpr LatencyKind kKinds[] = {
      {"wakeup", "Task", chosen_by_analysis, tracepoints, "sched:sched_switch sched:sched_wakeup",
       "sched:sched_waking sched:sched_wakeup_new sched:sched_process_fork"},
      {"irq", "Handler", chosen_by_kernel, tracepoints,
       "irq:irq_handler_entry irq:irq_handler_exit irq:softirq_entry irq:softirq_exit", kVectors},
      {"workqueue", "Function", chosen_by_analysis, tracepoints,
       "workqueue:workqueue_queue_work workqueue:workqueue_execute_start workqueue:workqueue_execute_end",
       "sched:sched_process_fork"},
      {"syscall", "Call", chosen_by_kernel, tracepoints, "raw_syscalls:sys_enter raw_syscalls:sys_exit",
       "sched:sched_process_fork sched:sched_process_exec"},
      {"block", "Device", chosen_by_analysis, tracepoints, "block:block_rq_issue block:block_rq_complete",
       "block:block_rq_requeue block:block_bio_queue sched:sched_process_fork"},
      {"lock", "Lock", chosen_by_kernel, tracepoints, "",
       "lock:contention_begin lock:contention_end syscalls:sys_enter_futex syscalls:sys_exit_futex "
       "syscalls:sys_enter_futex_time32 syscalls:sys_exit_futex_time32",
       true},
      {"irqsoff", "Section", all, tracer_text},
      {"preemptoff", "Section", all, tracer_text},
      {"preemptirqsoff", "Section", all, tracer_text},
      {"hwlat", "Where", all, tracer_events},
      {"osnoise", "Where", all, tracer_events, "osnoise:sample_threshold", kNoise},
      {"timerlat", "Where", all, tracer_events, "", kNoise},
      {"stack", "Function", all, tracer_text},
  };
  return kKinds;
}

const LatencyKind& latency_kind(std::string_view name) {
  return *std::ranges::find(latency_kinds(), name, &LatencyKind::name);
}

}  // namespace zond
