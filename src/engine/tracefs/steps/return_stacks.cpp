#include "decode/stack_record.h"
#include "engine/tracefs/steps/steps.h"

namespace zond {

void add_entries_for_return_stacks(const Planning& planning) {
  if (!planning.question.stacks.kernel && !keys_need_stacks(planning)) return;
  if (planning.kernel.symbols.find_by_name(kOpaqueTrampoline) == nullptr) return;
  std::vector<DynamicProbe>& probes = planning.plan.selection.dynamic_probes;
  // They go last, because the kernel runs the probe defined last first: before the return address is replaced.
  for (size_t i = 0, count = probes.size(); i < count; ++i) {
    if (!probes[i].at_return || probes[i].is_user || probes[i].event.role != ProbeEvent::Role::hit) continue;
    probes.push_back({.event = {.system = probes[i].event.system,
                                .event = "zond_entry_" + std::to_string(i),
                                .role = ProbeEvent::Role::context},
                      .place = probes[i].place,
                      .is_optional = true});
  }
}

}  // namespace zond
