#pragma once

#include "base/error.h"
#include "plan/plan.h"
#include "wire/messages.h"

namespace zond {

// What failed, why and what to do, in terms of what the user typed.
Error explain_failure(const Plan& plan, const wire::StepFailure& failure);

// Notes the failure if a new plan could get around it, and says whether it did.
bool learn_from_failure(const Plan& plan, const wire::StepFailure& failure, Setbacks& setbacks);

// For EPERM as root.
constexpr const char* kLockdownHint =
    "the likely cause is kernel lockdown (CONFIG_SECURITY_LOCKDOWN_LSM) in confidentiality mode: see "
    "/sys/kernel/security/lockdown. Only a reboot without lockdown=confidentiality lifts it";

}  // namespace zond
