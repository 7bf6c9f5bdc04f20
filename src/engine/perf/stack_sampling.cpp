#include "base/strings.h"
#include "engine/perf/perf.h"
#include "symbols/architecture.h"

namespace zond {

wire::Sampling user_stack_sampling(const Question& question, const Kernel& kernel, const Session& session) {
  constexpr uint64_t kUsualRingBytes = 8 * kMebibyte;
  const Activity activity = question.needs().activity;
  // Samples come at a known rate, and can afford more than hits.
  const uint32_t stack_bytes = question.stacks.user_bytes.value_or((activity.sampler ? 32 : 16) * kKibibyte);
  const uint64_t affordable =
      std::max<uint64_t>(kernel.available_memory / kernel.online_cpus.size() / 32, 16 * stack_bytes);
  const auto ring_bytes = static_cast<uint32_t>(
      std::bit_floor(std::clamp<uint64_t>(question.limits.buffer_bytes.value_or(std::min(affordable, kUsualRingBytes)),
                                          4 * stack_bytes, 1024 * kMebibyte)));
  const Architecture& architecture = kernel.sources->architecture();
  wire::Sampling sampling{
      .cpus = kernel.online_cpus,
      .processes = question.scope.processes,
      .threads = question.scope.threads,
      .registers = uint64_t{1} << architecture.perf_program_counter,
      .stack_bytes = stack_bytes,
      .ring_bytes = ring_bytes,
      .second_ring_bytes = std::max<uint32_t>(ring_bytes / (activity.waits ? 2 : 16), 256 * kKibibyte)};
  for (const uint8_t bit : architecture.perf_registers) sampling.registers |= uint64_t{1} << bit;
  if (question.scope.command_only) sampling.processes.push_back(session.spawned_command);
  return sampling;
}

wire::SampledEvent system_call_sampling(const std::vector<std::optional<uint32_t>>& numbers) {
  constexpr size_t kMostInFilter = 100;
  wire::SampledEvent event{"raw_syscalls/sys_enter"};
  if (numbers.size() <= kMostInFilter && !includes(numbers, std::nullopt))
    event.filter = join(each_of(numbers, [](auto number) { return "id == " + std::to_string(*number); }), " || ");
  return event;
}

std::vector<wire::SampledEvent> activity_events(const Question& question, const Session& session,
                                                bool is_in_pid_namespace) {
  constexpr const char* kSwitch = "sched/sched_switch";
  const Activity activity = question.needs().activity;
  std::vector<wire::SampledEvent> events;
  if (activity.waits) {
    for (const char* name : {kSwitch, "sched/sched_waking", "sched/sched_wakeup_new"}) {
      events.push_back({.name = name,
                        .has_user_stack = false,
                        .has_kernel_stack = true,
                        .is_of_every_task = true,
                        .goes_to_second_ring = true});
    }
    std::string filter = "prev_pid != 0";
    for (const Tid task : session.own_tasks) filter += " && prev_pid != " + std::to_string(task);
    events.push_back({kSwitch, filter});
  }
  // perf names a sample's task by the agent's namespace. The switch before it has the id that tracing uses.
  if (activity && is_in_pid_namespace)
    events.push_back({.name = kSwitch, .has_user_stack = false, .is_of_every_task = true});
  if (const Sampler* sampler = activity.sampler) {
    // A clock that follows tasks starts afresh in each new one, and would miss all that are short-lived.
    const bool is_of_cpus = sampler->is_clock() && question.scope.command_only;
    events.push_back({.name = std::string(sampler->counter.name),
                      .counter = {{sampler->counter.type, sampler->counter.config, sampler->rate}},
                      .has_kernel_stack = true,
                      .is_of_every_task = activity.is_of_every_task || is_of_cpus,
                      .cpus = activity.waits ? std::vector<uint32_t>() : question.scope.cpus});
  }
  return events;
}

}  // namespace zond
