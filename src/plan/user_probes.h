#pragma once

#include "plan/probe_kind.h"
#include "plan/selection.h"

namespace zond {

// `BINARY:FUNCTION`, `BINARY:FILE:LINE` or `BINARY:0xADDRESS`
void select_user_code(const Request& request, const Kernel& kernel, const Probe& probe, const ProbeKind& kind,
                      Selection& selection);

}  // namespace zond
