#pragma once

#include "recording/recording.h"

namespace zond {

// Reads the whole text once to learn its events; Recording::read() then gives them in the order of their lines.
// Throws Error if there is no trace in it.
std::unique_ptr<Recording> open_ftrace_text(InputFile file, const OpenOptions& options);

}  // namespace zond
