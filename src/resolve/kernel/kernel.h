#pragma once

#include "probe/watchpoint.h"
#include "resolve/resolve.h"
#include "symbols/values/location.h"

namespace zond {

// A function, a glob or an address.
void resolve_kernel_functions(const Resolving& resolving);

constexpr size_t kMostFunctionSites = 16000;

// Throws Error if they are too many.
std::vector<Site> sites_of(const ResolvedProbe& resolved, const Question& question, const Kernel& kernel,
                           Findings& findings);

// Those of the question's modules that are not loaded.
std::vector<std::string> awaited_modules(const Question& question, const Kernel& kernel);

// Those of Kernel::tracepoints that WHERE names.
std::vector<const Tracepoint*> find_tracepoints(const Kernel& kernel, std::string_view where);

// Throws Error, with near matches, if WHERE has the form of a tracepoint and can be nothing else.
void fail_if_meant_as_tracepoint(const Kernel& kernel, std::string_view where);

// False if the probe is not about tracepoints. Throws Error.
bool resolve_tracepoints(const Resolving& resolving);

// Those of its fields that have names or are addresses, as far as the question may want those.
std::vector<ProbeValue> named_fields_of(const Resolving& resolving, const Tracepoint& tracepoint);

// With numbers in the place of enumerators, so that the kernel can test it too.
std::string with_enumerators_as_numbers(const Resolving& resolving, const Site& site, const std::string& condition);

// Makes each field of the site's tracepoint a value, and adds those of the probe. Throws Error.
void add_tracepoint_values(const Resolving& resolving, Site& site);

struct SyscallParameter {
  std::string name;
  std::string type;
};

struct Syscall {
  std::string name;         // as its manual page has it
  std::string kernel_name;  // as its tracepoints and its function have it
  std::optional<uint32_t> number;
  std::vector<SyscallParameter> parameters;
};

// By name, glob or number. Throws Error, with near matches, if there is none.
std::vector<Syscall> find_syscalls(const Sources& sources, const std::string& pattern);

// Adds what --decode shows of the site's values. `locations` has one for each of the call's parameters.
void add_syscall_decodings(const Syscall& call, const std::vector<Location>& locations, uint32_t word_size, Site& site);

// `syscall:NAME`: arguments, result and duration as one hit.
void resolve_syscalls(const Resolving& resolving, const std::string& pattern);

// The kernel calls this at each hit of a watchpoint.
constexpr const char* kWatchHandler = "perf_bp_event";

// Its site has the value, and kWatchIpField, which only an engine knows how to fetch. Throws Error.
void resolve_watchpoint(const Resolving& resolving, const Watchpoint& watch);

// Whether the command has to start without address randomisation, for a variable of its to be where zond expects it.
bool watches_movable_variable(const Question& question, Sources& sources);

// Void, an integer or a pointer; nothing without BTF for the function.
std::optional<TypeInfo> result_type_of(const Kernel& kernel, std::string_view name, std::string_view module);

// Whether that type has room for an error.
std::optional<bool> can_return_error(const Kernel& kernel, std::string_view name, std::string_view module);

// For `why`: the kernel functions that its probes stand for, and the sites that test their conditions. Throws Error.
std::vector<ResolvedProbe> resolve_failing_calls(const Question& question, const Kernel& kernel, Findings& findings);

}  // namespace zond
