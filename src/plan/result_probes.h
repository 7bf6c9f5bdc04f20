#pragma once

#include <optional>
#include <string_view>

#include "plan/engine.h"
#include "plan/selection.h"

// What `why` needs: a graph below each probe, and the return values in it.
namespace zond {

bool graph_has_results(const Kernel& kernel);

// Whether a function's type lets it return an error; nothing without BTF for it.
std::optional<bool> can_return_error(const Kernel& kernel, std::string_view name, std::string_view module);

// The probes as roots, and where the graph has no return values, return probes on them and on Request::suspects.
void select_error_roots(const Request& request, const Kernel& kernel, const EngineChoice& engine, Selection& selection);

}  // namespace zond
