#pragma once

#include "engine/tracefs/plan.h"
#include "model/diagnostic.h"

namespace zond {

// What failed, why and what to do, in terms of what the user typed.
Error explain_failure(const Plan& plan, const wire::StepFailure& failure);

// Notes the failure if a new plan could get around it, and says whether it did.
bool learn_from_failure(const Plan& plan, const wire::StepFailure& failure, Setbacks& setbacks);

// Goes on without the optional probes that the kernel refused. Throws Error if those are all that a probe came to.
void drop_refused_probes(Plan& plan, const std::vector<wire::StepFailure>& failures, const Tell& tell);

}  // namespace zond
