#pragma once

#include "resolve/resolve.h"
#include "resolve/site_values.h"
#include "symbols/elf/binary_finder.h"
#include "symbols/elf/usdt.h"

namespace zond {

// `BINARY:FUNCTION`, `BINARY:FILE:LINE` or `BINARY:0xADDRESS`
void resolve_user_code(const Resolving& resolving, const ProbeKind& kind);

// One body of a function, which is shown by that name.
void resolve_user_function(const Resolving& resolving, const ProgramFunction& function, const std::string& name);

// Adds what a graph has below those of its roots that are in programs. Throws Error.
void resolve_callees(const Question& question, const Kernel& kernel, Sites& sites);

// Its name in a graph.
std::string graph_name_of(const ProgramFunction& function);

// With the number of bytes from the probe of its entry, at `address`, to its end.
GraphPart graph_part_of(const ProgramFunction& function, uint64_t address, GraphPart::Is is);

// The sites of `NAME` or `PROVIDER:NAME`, either of which may be a glob. Throws Error if there is none.
std::vector<UsdtSite> find_usdt_sites(const Binary& binary, const std::string& pattern);

// `usdt:BINARY:[PROVIDER:]NAME`
void resolve_usdt(const Resolving& resolving, const ProbeKind& kind);

// What probes of user code and of USDT share.

// Throws Error if the address is not in the file.
UserCode place_in(const FoundBinary& found, uint64_t address, Findings& findings);

// For values that the user has spelt as operands. `$argN`, `$retval` and `@symbol` become what they are in a program.
AddOperand user_operands(const Probe& probe, const Binary& binary, uint64_t address, const Operand& result);

// A variable of the binary by its symbol, as a probe at `address` can fetch it; unknown if there is none.
Location locate_symbol(const Binary& binary, std::string_view name, uint64_t address);

}  // namespace zond
