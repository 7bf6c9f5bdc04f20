#include "analysis/latency/kinds.h"

namespace zond {

std::span<const LatencyKind> latency_kinds() {
  using enum LatencyKind::Tasks;
  constexpr std::string_view kVectors =
      "irq_vectors:local_timer_entry irq_vectors:local_timer_exit irq_vectors:reschedule_entry "
      "irq_vectors:reschedule_exit irq_vectors:call_function_entry irq_vectors:call_function_exit "
      "irq_vectors:call_function_single_entry irq_vectors:call_function_single_exit irq_vectors:irq_work_entry "
      "irq_vectors:irq_work_exit";
  constexpr std::string_view kNoise = "osnoise:irq_noise osnoise:softirq_noise osnoise:thread_noise osnoise:nmi_noise";
  static constexpr LatencyKind kKinds[] = {
      {"wakeup", "Task", chosen_by_analysis, "sched:sched_switch sched:sched_wakeup",
       "sched:sched_waking sched:sched_wakeup_new sched:sched_process_fork", false, make_wakeup_latency},
      {"irq", "Handler", chosen_by_kernel,
       "irq:irq_handler_entry irq:irq_handler_exit irq:softirq_entry irq:softirq_exit", kVectors, false,
       make_irq_latency},
      {"workqueue", "Function", chosen_by_analysis,
       "workqueue:workqueue_queue_work workqueue:workqueue_execute_start workqueue:workqueue_execute_end",
       "sched:sched_process_fork", false, make_workqueue_latency},
      {"syscall", "Call", chosen_by_kernel, "raw_syscalls:sys_enter raw_syscalls:sys_exit",
       "sched:sched_process_fork sched:sched_process_exec", false, make_syscall_latency},
      {"block", "Device", chosen_by_analysis, "block:block_rq_issue block:block_rq_complete",
       "block:block_rq_requeue block:block_bio_queue sched:sched_process_fork", false, make_block_latency},
      {"irqsoff", "Section", all, "", "", true, make_critical_section_latency},
      {"preemptoff", "Section", all, "", "", true, make_critical_section_latency},
      {"preemptirqsoff", "Section", all, "", "", true, make_critical_section_latency},
      {"hwlat", "Where", all, "", "", true, make_hwlat_latency},
      {"osnoise", "Where", all, "osnoise:sample_threshold", kNoise, true, make_osnoise_latency},
      {"timerlat", "Where", all, "", kNoise, true, make_timerlat_latency},
      {"stack", "Function", all, "", "", true, make_stack_depth},
  };
  return kKinds;
}

}  // namespace zond
