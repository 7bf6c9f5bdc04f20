#include "resolve/kernel/kernel.h"
#include "resolve/kernel/values.h"

namespace zond {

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

std::vector<Probe> functions_that_may_fail(const Kernel& kernel, const std::vector<Probe>& probes) {
  std::vector<Probe> functions;
  for (const Probe& probe : probes) {
    const ProbeKind kind = ProbeKind::of(probe, kernel.sources.get());
    const bool is_syscall = kind.is == ProbeKind::Is::syscall;
    if ((!is_syscall && kind.is != ProbeKind::Is::kernel_function) || probe.where.starts_with("watch:") ||
        probe.where.starts_with("0x") || !probe.is_bare() || !probe.condition.empty()) {
      throw UsageError(
          "why takes a system call or a kernel function, and '" + probe.typed + "' is more or other than that",
          "as in `zond why syscall:mount` or `zond why vfs_rename`");
    }
    if (!is_syscall) functions.push_back(probe);
    for (const Syscall& call : is_syscall ? find_syscalls(*kernel.sources, kind.name) : std::vector<Syscall>())
      functions.push_back({probe.typed, std::string(kernel.sources->architecture().syscall_prefix) + call.kernel_name});
  }
  for (const Probe& function : functions) {
    if (can_return_error(kernel, function.where, "") != false) continue;
    throw Error("'" + function.where + "' cannot fail: its type has no room for an error",
                "ask about one of its callers");
  }
  return functions;
}

}  // namespace zond
