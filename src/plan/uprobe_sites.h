#pragma once

#include <string>

#include "plan/site_values.h"
#include "symbols/elf/binary_finder.h"

// What probes of user code and of USDT share.
namespace zond {

// Each takes tens of milliseconds to attach and to remove.
constexpr size_t kMostUserSites = 2000;

// Throws Error, naming the option, if the kernel has no uprobes.
void require_uprobes(const Kernel& kernel, const Probe& probe);

// "PATH:0xOFFSET", as the kernel takes a place in a file. Throws Error if the address is not in the file.
std::string uprobe_place(const FoundBinary& found, uint64_t address, Selection& selection);

// For values in the kernel's fetch syntax. A uprobe takes no `$argN` and no `@symbol`, so those are translated.
FetchSyntax uprobe_fetch_syntax(const Probe& probe, const Binary& binary, uint64_t address,
                                const std::string& result_operand);

// A variable of the binary by its symbol, as a probe at `address` can fetch it; unknown if there is none.
Location locate_symbol(const Binary& binary, std::string_view name, uint64_t address);

// Rewrites each `@+OFFSET` in the probes from `first` on as an offset from the program counter, because most kernels
// add that offset twice. Throws Error for a place that is not in the file, or is that of a return probe.
void anchor_variables(const FoundBinary& found, Selection& selection, size_t first);

// Unless the probe has it already.
void add_place_to(DynamicProbe& probe, const ProbePlace& place);

// Puts the probes from `first` on that differ only in their places under one event, as each event is slow to remove.
void merge_like_probes(Selection& selection, size_t first);

}  // namespace zond
