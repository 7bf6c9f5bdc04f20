#pragma once

#include "plan/probe_kind.h"
#include "plan/selection.h"
#include "symbols/elf/usdt.h"

namespace zond {

// The sites of `NAME` or `PROVIDER:NAME`, either of which may be a glob. Throws Error if there is none.
std::vector<UsdtSite> find_usdt_sites(const Binary& binary, const std::string& pattern);

// `usdt:BINARY:[PROVIDER:]NAME`
void select_usdt(const Request& request, const Kernel& kernel, const Probe& probe, const ProbeKind& kind,
                 Selection& selection);

}  // namespace zond
