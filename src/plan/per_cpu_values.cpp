#include "plan/per_cpu_values.h"

#include "base/error.h"
#include "base/strings.h"
#include "symbols/kernel/kernel_sections.h"

namespace zond {

void refuse_per_cpu_values(const Kernel& kernel, const Probe& probe) {
  for (const Value& value : probe.values) {
    if (contains(value.expression, "this_cpu_")) continue;  // Newer kernels find the copy with these.
    std::string_view rest = value.expression;
    take_until(rest, '@');
    const std::string variable(rest.substr(0, rest.find_first_of("+-)")));
    if (variable.empty() || !is_per_cpu_variable(kernel.symbols, variable)) continue;
    throw Error("cannot read '" + value.typed + "': " + variable + " is a per-CPU variable, which has no one address",
                "@0xADDR reads one CPU's copy, which is at the symbol's address plus __per_cpu_offset[CPU]");
  }
}

}  // namespace zond
