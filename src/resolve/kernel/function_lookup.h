#pragma once

#include "probe/probe.h"
#include "resolve/site.h"

namespace zond {

struct FunctionMatches {
  std::vector<const TraceableFunction*> traceable;
  std::vector<const KernelSymbol*> symbols;  // one name of each of those, or of an exact name that ftrace does not list
  size_t skipped = 0;                        // a glob's matches that cannot be traced
  bool is_exact = false;
};

// The kernel functions that a probe names. Throws Error, with near matches or the reason, if there is none.
FunctionMatches find_kernel_functions(const Kernel& kernel, const Probe& probe);

// The kernel would refuse a probe on these, with a warning in its log.
void skip_notrace_namesakes(const Kernel& kernel, FunctionMatches& matches);

// For a function that available_filter_functions does not list.
std::string why_untraceable(const Kernel& kernel, const KernelSymbol& symbol);

// Each symbol goes by its own name, unless static functions share that.
std::vector<KernelCode> places_of(const Kernel& kernel, const std::vector<const KernelSymbol*>& symbols,
                                  uint64_t offset);

// Throws Error for a value that reads a per-CPU variable.
void refuse_per_cpu_values(const Kernel& kernel, const Probe& probe);

}  // namespace zond
