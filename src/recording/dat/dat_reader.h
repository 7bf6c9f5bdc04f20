#pragma once

#include "recording/recording.h"

namespace zond {

// Reads the headers of a trace.dat of version 6 or 7. Throws Error if they leave nothing to read.
std::unique_ptr<Recording> open_trace_dat(InputFile file, const OpenOptions& options);

}  // namespace zond
