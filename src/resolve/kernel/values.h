#pragma once

#include "resolve/resolve.h"

// Values of the kernel's code by their names in the source, from BTF or from DWARF.
namespace zond {

// Nothing if the kernel has no BTF, or does not describe the function.
std::optional<Prototype> kernel_prototype(Sources& sources, std::string_view symbol, std::string_view module);

// Fills in the values of a site in `symbol`, which is null for a place in no known function. Throws Error for a name
// that does not exist, and when there is nothing to look names up in.
void add_kernel_values(const Resolving& resolving, const KernelSymbol* symbol, Site& site);

// `kernel:fs/read_write.c:470`
void resolve_kernel_line(const Resolving& resolving, const ProbeKind& kind);

// The kernel's debug information, or an Error that says how to get it.
const Binary& require_kernel_debug_info(Sources& sources, const std::string& module, const std::string& typed);

// A probe cannot fault a page in, so a path that the program has never touched reads as nothing at a call's entry.
// This marks the site's paths, to be filled in from the copy that the kernel makes of them during the call.
void mark_paths(Site& site);

// The same holds for an exec's arguments, which a child of fork() has seldom touched. This is where the new program has
// the first so many, with the fields of kExecArgumentsEvent. None without BTF.
std::vector<FetchPlace> exec_arguments(const Kernel& kernel, uint32_t count);

// The functions at whose returns those copies are, with the fields of kPathCopyEvent.
std::vector<FetchPlace> path_copies(const Kernel& kernel);

}  // namespace zond
