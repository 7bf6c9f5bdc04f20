#pragma once

#include <optional>
#include <string>

#include "plan/planning.h"

// The flight recorder's --until: the kernel itself tests the condition and stops the ring, so that nothing is copied
// while it waits, and nothing is overwritten after the hit.
namespace zond {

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

// The same probe, as a return probe alone where that can answer: a pair would fill the ring with every call.
Probe as_trigger(Probe probe);

// Moves the probes of `chosen` into `selection`, so that the hit is in the recording too, and returns their triggers.
std::vector<RingTrigger> merge_triggers(Selection chosen, const Session& session, Selection& selection);

void add_ring_trigger_steps(const Planning& planning, const std::vector<RingTrigger>& triggers,
                            const std::string& instance);

}  // namespace zond
