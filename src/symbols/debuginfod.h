#pragma once

#include <optional>
#include <string>

#include "base/file.h"
#include "model/diagnostic.h"

namespace zond {

// The debug file with that build id, from the servers that DEBUGINFOD_URLS names or from their cache. Closed if they
// have none. Without the variable, nobody is asked.
Fd fetch_debug_file(const std::string& build_id);

// Nothing unless the variable is set and cannot be heeded.
std::optional<Diagnostic> why_debuginfod_is_unusable();

}  // namespace zond
