#pragma once

#include <string>

#include "plan/planning.h"

namespace zond {

void add_probe_definitions(const Planning& planning);

// Filters and enables the selection's dynamic probes and static events in our instance.
void add_event_steps(const Planning& planning, const std::string& directory);

}  // namespace zond
