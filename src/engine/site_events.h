#pragma once

#include <set>

#include "probe/probe.h"
#include "resolve/resolve.h"
#include "symbols/architecture.h"
#include "wire/step.h"

// What a site comes to in every engine.
namespace zond {

// What the event of its entry or of its exit stands for. The engine gives it its system and its name.
ProbeEvent event_of(const Probe& probe, const Site& site, bool is_exit, uint32_t call);

// An event that only tells the host something.
ProbeEvent helper_event(const std::string& system, const std::string& name,
                        const std::vector<FetchArgument>& arguments);

// What the events of the graph's places stand for, in that system: an entry and an exit for each function.
std::vector<ProbeEvent> callee_events(const Callees& callees, const std::string& system);

// A name that tracefs and trace-cmd would take, and that is not yet among those `taken`.
std::string new_event_name(std::string_view wanted, std::string_view suffix, std::set<std::string>& taken);

// The same for two probes that mean the same, so that they count once.
std::string identity_of(const Probe& probe, const Site& site);

// With each of a file's variables found by its distance from the probe.
std::vector<FetchArgument> relative_to_place(std::vector<FetchArgument> arguments, const UserCode& place,
                                             const Architecture& architecture);

// For a file that has probes: they would wreck any new code that is written over it.
Step guarding(const std::string& path);

}  // namespace zond
