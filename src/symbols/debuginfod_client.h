#pragma once

#include <optional>
#include <string>

#include "base/file.h"
#include "model/diagnostic.h"

namespace zond {

// How this build reaches debuginfod: ordinary/ by its library, and one_file/ by its program.

// What is missing, if anything is.
std::optional<Diagnostic> missing_debuginfod_client();

// Closed if there is no client, or no such file.
Fd ask_debuginfod(const std::string& build_id);

}  // namespace zond
