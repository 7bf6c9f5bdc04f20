#pragma once

#include <set>

#include "model/check.h"
#include "model/listed_probe.h"
#include "output/output.h"
#include "wire/step.h"

namespace zond {

// For the verbs and options that show no events.

void print_checks(Output& output, const std::vector<Check>& checks);
void print_costs(Output& output, const std::vector<ProbeCost>& costs);

void print_listing(Output& output, const std::set<ListedProbe>& listed);

// --dry-run: every step in the order it would run, the undoing too.
void print_plan(Output& output, const Setup& setup);

}  // namespace zond
