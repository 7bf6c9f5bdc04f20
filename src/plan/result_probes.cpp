#include "plan/result_probes.h"

#include <unordered_set>

#include "base/error.h"
#include "base/strings.h"
#include "decode/result_probe.h"
#include "plan/function_lookup.h"
#include "plan/kernel_probes.h"
#include "plan/kernel_values.h"
#include "plan/probe_kind.h"
#include "plan/syscall_probes.h"
#include "symbols/architecture.h"

namespace zond {
namespace {

// Each takes tens of milliseconds to attach and to remove.
constexpr size_t kMostResultProbes = 400;

std::optional<TypeInfo> result_type_of(const Kernel& kernel, std::string_view name, std::string_view module) {
  const auto prototype = kernel.sources != nullptr ? kernel_prototype(*kernel.sources, name, module) : std::nullopt;
  return prototype ? std::optional(prototype->result.underlying().info()) : std::nullopt;
}

std::vector<Probe> root_probes_of(const Kernel& kernel, const Probe& probe) {
  const ProbeKind kind = ProbeKind::of(probe, kernel.sources.get());
  const bool is_syscall = kind.is == ProbeKind::Is::syscall;
  if ((!is_syscall && kind.is != ProbeKind::Is::kernel_function) || probe.where.starts_with("watch:") ||
      probe.where.starts_with("0x") || probe.raw || probe.at_return || probe.offset || !probe.values.empty() ||
      !probe.condition.empty()) {
    throw UsageError(
        "why takes a system call or a kernel function, and '" + probe.typed + "' is more or other than that",
        "as in `zond why syscall:mount` or `zond why vfs_rename`");
  }
  if (!is_syscall) return {probe};
  std::vector<Probe> functions;
  for (const Syscall& call : find_syscalls(*kernel.sources, kind.name)) {
    const std::string function = std::string(kernel.sources->architecture().syscall_prefix) + call.kernel_name;
    functions.push_back({.typed = probe.typed, .where = function});
  }
  return functions;
}

void add_result_probes(const Request& request, const Kernel& kernel, Selection& selection) {
  if (!kernel.has_kprobes()) {
    throw Error("this kernel gives no return values", "it needs CONFIG_FUNCTION_GRAPH_RETVAL or CONFIG_KPROBE_EVENTS");
  }
  std::unordered_set<std::string_view> roots;
  for (const TraceableFunction* function : selection.functions) roots.insert(function->name);
  if (roots.size() > kMostResultProbes) throw Error("why takes at most " + count_of(kMostResultProbes, "function"));
  std::unordered_set<std::string_view> wanted = roots;
  for (const std::string& name : request.suspects) {
    if (wanted.size() < kMostResultProbes) wanted.insert(name);
  }

  FunctionMatches matches;
  for (const KernelSymbol& symbol : kernel.symbols.all()) {
    if (symbol.is_code() && wanted.contains(symbol.name)) matches.symbols.push_back(&symbol);
  }
  for (const TraceableFunction& function : kernel.functions) {
    if (wanted.contains(function.name)) matches.traceable.push_back(&function);
  }
  skip_notrace_namesakes(kernel, matches);
  const std::vector<const KernelSymbol*>& symbols = matches.symbols;
  const std::vector<std::string> places = places_of(kernel, symbols, 0);
  for (size_t i = 0; i < symbols.size(); ++i) {
    const std::string name(symbols[i]->name);
    const auto type = result_type_of(kernel, name, symbols[i]->module);
    if (type && type->kind == TypeKind::none) continue;
    const bool is_int = !contains(kernel.machine, "64") || (type && type->kind == TypeKind::integer && type->size == 4);
    selection.dynamic_probes.push_back({.event = {.event = "result_" + std::to_string(i),
                                                  .name = name,
                                                  .typed = name,
                                                  .role = ProbeEvent::Role::context},
                                        .place = places[i],
                                        .at_return = true,
                                        .arguments = {{"ret", is_int ? "$retval:s32" : "$retval:s64"}},
                                        .is_optional = !roots.contains(name)});
    // BTF leaves out a compiler's clones whose arguments have changed.
    if (type || kernel.sources == nullptr || !kernel.sources->knows_architecture() ||
        kernel.sources->btf("") == nullptr)
      continue;
    const Architecture& architecture = kernel.sources->architecture();
    selection.dynamic_probes.push_back(
        {.event =
             {.event = "before_" + std::to_string(i), .name = name, .typed = name, .role = ProbeEvent::Role::context},
         .place = places[i],
         .arguments = {{kResultAtEntryField, architecture.fetch_register(architecture.result_register)}},
         .is_optional = true});
  }
}

}  // namespace

bool graph_has_results(const Kernel& kernel) { return kernel.files.has("options/funcgraph-retval"); }

// An unsigned long is often an address or an error, as from mmap.
std::optional<bool> can_return_error(const Kernel& kernel, std::string_view name, std::string_view module) {
  const auto type = result_type_of(kernel, name, module);
  if (!type) return std::nullopt;
  const uint64_t word_size = kernel.sources->architecture().word_size;
  return type->kind == TypeKind::pointer ||
         (type->kind == TypeKind::integer && (type->is_signed ? type->size >= 4 : type->size == word_size));
}

void select_error_roots(const Request& request, const Kernel& kernel, const EngineChoice& engine,
                        Selection& selection) {
  for (const Probe& probe : request.probes) {
    for (const Probe& root : root_probes_of(kernel, probe)) {
      select_kernel_functions(request, kernel, root, engine, selection);
      if (can_return_error(kernel, root.where, "") == false)
        throw Error("'" + root.where + "' cannot fail: its type has no room for an error",
                    "ask about one of its callers");
    }
  }
  if (!graph_has_results(kernel)) add_result_probes(request, kernel, selection);
}

}  // namespace zond
