#pragma once

#include <string>

#include "plan/planning.h"

namespace zond {

void add_probe_definitions(const Planning& planning);

// The part of the probe's condition that the kernel can test just as zond would; empty if there is none.
std::string kernel_filter_of(const DynamicProbe& probe);

// The event that perf samples for --user-stack. A uprobe cannot serve both tracefs and perf, so it has a twin.
std::string sampled_event_of(const DynamicProbe& probe);

// Filters and enables the selection's dynamic probes and static events in our instance.
void add_event_steps(const Planning& planning, const std::string& directory);

// A filter that leaves out what zond does, but not the interrupts that land on it.
std::string not_by_zond(const Session& session, const ProbeEvent& event, bool is_in_program);

}  // namespace zond
