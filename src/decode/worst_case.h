#pragma once

#include <cstdint>
#include <string_view>

// zond's own event, where the kernel adds latencies up: the end of a case that is the worst so far.
namespace zond::worst_case {

constexpr const char* kEvent = "zond_worst";
constexpr const char* kLatency = "latency";
constexpr const char* kAge = "age";  // since its beginning, which for an interrupt is longer
constexpr const char* kTaskName = "task_name";
constexpr const char* kNumber = "number";  // of the system call, the interrupt or the woken task
constexpr const char* kFirstCpu = "first_cpu";

constexpr const char* kIsCompat = "is_compat";
constexpr const char* kResult = "result";

// Each has tracepoints that end in _entry and _exit. After the first two come x86's own vectors.
constexpr std::string_view kHandlerKinds[] = {
    "irq_handler", "softirq", "local_timer", "reschedule", "call_function", "call_function_single", "irq_work"};
constexpr size_t kHardirq = 0;
constexpr size_t kSoftirq = 1;
constexpr const char* kHandlerKind = "handler_kind";
constexpr const char* kHandlerName = "handler_name";

constexpr const char* kPriority = "priority";
constexpr const char* kWaker = "waker";
constexpr const char* kWakerName = "waker_name";
constexpr const char* kWakerContext = "waker_context";  // its preempt count
// The last turns of tasks on the CPU, as rings.
constexpr uint32_t kTurns = 64;
constexpr const char* kTurnCount = "turn_count";
constexpr const char* kTurnEnds = "turn_ends";
constexpr const char* kTurnTasks = "turn_tasks";  // the id, and in the high half the priority
constexpr const char* kTurnNames[] = {"turn_name_starts", "turn_name_ends"};

}  // namespace zond::worst_case
