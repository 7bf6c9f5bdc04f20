#pragma once

#include "plan/kernel.h"
#include "plan/request.h"
#include "target/agent.h"

namespace zond {

// The kernel takes longer to list its symbols than to do anything else in a set-up, so a capture reads what it needs.
enum class SymbolNeed {
  none,
  when_printed,  // kallsyms, if the formats turn out to print a symbol
  kallsyms,
  all,  // the list of traceable functions too
};

// The kernel's tracepoints must have been surveyed.
SymbolNeed symbols_needed_by(const Request& request, const Kernel& kernel, bool may_postpone);

// These are slow enough to do before taking the lock.
void survey_kallsyms(Agent& agent, Kernel& kernel);
void survey_symbols(Agent& agent, Kernel& kernel);

// Reads what is needed for planning. For a probe that names values, another core reads the kernel's types meanwhile.
void survey_for_planning(Agent& agent, Kernel& kernel, const Request& request, SymbolNeed need);

}  // namespace zond
