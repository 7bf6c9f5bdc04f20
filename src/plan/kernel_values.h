#pragma once

#include <optional>

#include "plan/probe_kind.h"
#include "plan/selection.h"
#include "plan/site_values.h"

// Values of the kernel's code by their names in the source, from BTF or from DWARF.
namespace zond {

// Nothing if the kernel has no BTF, or does not describe the function.
std::optional<Prototype> kernel_prototype(Sources& sources, std::string_view symbol, std::string_view module);

// Fills in the values of a site in `symbol`. False if the probe needs no types, or is content without.
// Throws Error for a name that does not exist, and when there is nothing to look names up in.
bool add_kernel_values(const Request& request, const Kernel& kernel, const Probe& probe, const KernelSymbol& symbol,
                       const FetchSyntax& as_fetched, ProbeSite& site, Selection& selection);

// `kernel:fs/read_write.c:470`
void add_kernel_line(const Request& request, const Kernel& kernel, const Probe& probe, const ProbeKind& kind,
                     const FetchSyntax& as_fetched, Selection& selection);

// The kernel's debug information, or an Error that says how to get it.
const Binary& require_kernel_debug_info(Sources& sources, const std::string& module, const std::string& typed);

// A probe cannot fault a page in, so a path that the program has never touched reads as nothing at a call's entry.
// This has the site's paths filled in from the copy that the kernel makes of them during the call.
void rescue_paths(const Kernel& kernel, ProbeSite& site, Selection& selection);

}  // namespace zond
