#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/engine.h"
#include "plan/selection.h"

// --module: functions of a module that is not loaded yet.
namespace zond {

// From either spelling of its name, or from the path of its file. Throws UsageError.
std::string module_named_by(std::string_view argument);

// Those of the request's modules that are not loaded.
std::vector<std::string> awaited_modules(const Request& request, const Kernel& kernel);

// Adds what a probe of kernel functions may come to mean in those. False if it names some other module.
bool select_awaited_functions(const Request& request, const Kernel& kernel, const Probe& probe, bool uses_tracer,
                              const ProbeSite& values, Selection& selection);

// A function that nothing calls, to keep a function filter from being empty, which would mean every function.
const TraceableFunction* quiet_function(const Kernel& kernel);

}  // namespace zond
