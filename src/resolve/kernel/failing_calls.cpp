#include "resolve/kernel/kernel.h"
#include "resolve/kernel/values.h"

namespace zond {
namespace {

std::vector<Probe> functions_of(const Kernel& kernel, const Probe& probe) {
  const ProbeKind kind = ProbeKind::of(probe, kernel.sources.get());
  const bool is_syscall = kind.is == ProbeKind::Is::syscall;
  if ((!is_syscall && kind.is != ProbeKind::Is::kernel_function) || probe.where.starts_with("watch:") ||
      probe.where.starts_with("0x") || probe.raw || probe.at_return || probe.offset ||
      (!probe.values.empty() && probe.condition.empty())) {
    throw UsageError("why takes a system call or a kernel function with any condition, and '" + probe.typed +
                         "' is more or other than that",
                     "as in `zond why vfs_rename` or `zond why 'syscall:openat if filename ~ \"*.conf\"'`");
  }
  if (!is_syscall) return {{probe.typed, probe.where}};
  return each_of(find_syscalls(*kernel.sources, kind.name), [&](const Syscall& call) {
    return Probe{probe.typed, std::string(kernel.sources->architecture().syscall_prefix) + call.kernel_name};
  });
}

}  // namespace

std::optional<TypeInfo> result_type_of(const Kernel& kernel, std::string_view name, std::string_view module) {
  const auto prototype = kernel.sources != nullptr ? kernel_prototype(*kernel.sources, name, module) : std::nullopt;
  return prototype ? std::optional(prototype->result.underlying().info()) : std::nullopt;
}

// An unsigned long is often an address or an error, as from mmap.
std::optional<bool> can_return_error(const Kernel& kernel, std::string_view name, std::string_view module) {
  const auto type = result_type_of(kernel, name, module);
  if (!type) return std::nullopt;
  const uint64_t word_size = kernel.sources->architecture().word_size;
  return type->kind == TypeKind::pointer ||
         (type->kind == TypeKind::integer && (type->is_signed ? type->size >= 4 : type->size == word_size));
}

std::vector<ResolvedProbe> resolve_failing_calls(const Question& question, const Kernel& kernel, Findings& findings) {
  std::vector<ResolvedProbe> all;
  for (const Probe& probe : question.probes) {
    for (const Probe& function : functions_of(kernel, probe)) {
      if (can_return_error(kernel, function.where, "") == false) {
        throw Error("'" + function.where + "' cannot fail: its type has no room for an error",
                    "ask about one of its callers");
      }
      resolve_kernel_functions({question, kernel, function, findings, all.emplace_back(ResolvedProbe{function})});
    }
    if (probe.condition.empty()) continue;
    // A graph has no values, so a probe beside it says which calls are meant.
    Question tested = question;
    tested.verb = TraceQuestion{.returns = true};
    resolve_by_kind({tested, kernel, probe, findings, all.emplace_back(ResolvedProbe{probe})});
  }
  return all;
}

}  // namespace zond
