#include "engine/perf/perf.h"
#include "symbols/architecture.h"

namespace zond {

wire::Sampling user_stack_sampling(const Question& question, const Kernel& kernel, const Session& session) {
  constexpr uint32_t kStackBytes = 16 * kKibibyte;
  constexpr uint64_t kUsualRingBytes = 8 * kMebibyte;
  const uint64_t affordable =
      std::max<uint64_t>(kernel.available_memory / kernel.online_cpus.size() / 32, 16 * kStackBytes);
  const uint64_t ring_bytes = question.limits.buffer_bytes.value_or(std::min(affordable, kUsualRingBytes));
  const Architecture& architecture = kernel.sources->architecture();
  wire::Sampling sampling{.cpus = kernel.online_cpus,
                          .processes = question.scope.processes,
                          .threads = question.scope.threads,
                          .registers = uint64_t{1} << architecture.perf_program_counter,
                          .stack_bytes = kStackBytes,
                          .ring_bytes = static_cast<uint32_t>(
                              std::bit_floor(std::clamp<uint64_t>(ring_bytes, 4 * kStackBytes, 1024 * kMebibyte)))};
  for (const uint8_t bit : architecture.perf_registers) sampling.registers |= uint64_t{1} << bit;
  if (question.scope.command_only) sampling.processes.push_back(session.spawned_command);
  return sampling;
}

}  // namespace zond
