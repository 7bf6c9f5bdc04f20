#include "plan/awaited_modules.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"
#include "probe/function_pattern.h"

namespace zond {

std::string module_named_by(std::string_view argument) {
  std::string_view file = argument.substr(argument.rfind('/') + 1);
  for (const std::string_view suffix : {".xz", ".zst", ".gz", ".ko"}) {
    if (file.ends_with(suffix)) file.remove_suffix(suffix.size());
  }
  std::string name = module_name(file);
  if (name.empty() || !std::all_of(name.begin(), name.end(), is_identifier_char)) {
    throw UsageError("expected a module's name or the path of its .ko, not '" + std::string(argument) + "'");
  }
  return name;
}

std::vector<std::string> awaited_modules(const Request& request, const Kernel& kernel) {
  std::vector<std::string> modules = request.modules;
  const auto& symbols = kernel.symbols.all();
  std::erase_if(modules, [&](const std::string& module) {
    return std::any_of(symbols.begin(), symbols.end(),
                       [&](const KernelSymbol& symbol) { return symbol.module == module; });
  });
  return modules;
}

const TraceableFunction* quiet_function(const Kernel& kernel) {
  const auto found = std::find_if(kernel.functions.begin(), kernel.functions.end(),
                                  [](const TraceableFunction& function) { return function.name == "kernel_halt"; });
  return found == kernel.functions.end() ? nullptr : &*found;
}

bool select_awaited_functions(const Request& request, const Kernel& kernel, const Probe& probe, bool uses_tracer,
                              const ProbeSite& values, Selection& selection) {
  const FunctionPattern pattern(probe.where);
  std::vector<std::string> modules = selection.awaited_modules;
  std::erase_if(modules, [&](const std::string& module) {
    return !pattern.module().empty() && !Glob(pattern.module()).matches(module);
  });
  if (modules.empty()) return false;

  if (uses_tracer) {
    const TraceableFunction* quiet = quiet_function(kernel);
    if (quiet == nullptr) throw Error("cannot wait for a module on this kernel: it does not list kernel_halt");
    selection.functions.push_back(quiet);
    for (const std::string& module : modules) {
      selection.awaited_functions.push_back(pattern.name() + ":mod:" + module);
      if (!pattern.name().ends_with('*')) selection.awaited_functions.push_back(pattern.name() + ".*:mod:" + module);
    }
    return true;
  }

  if (!pattern.is_exact()) {
    throw Error(fmt::format("'{}' needs kprobes here, and a glob cannot be matched before {} is loaded", probe.typed,
                            modules.front()),
                "name each function, or load the module first");
  }
  for (const std::string& module : modules) {
    ProbeSite site = values;
    site.name = probe.raw && !probe.raw->name.empty() ? probe.raw->name : pattern.name();
    site.place = fmt::format("{}:{}+{}", module, pattern.name(), probe.offset.value_or(0));
    add_site(request, probe, std::move(site), selection);
  }
  return true;
}

}  // namespace zond
