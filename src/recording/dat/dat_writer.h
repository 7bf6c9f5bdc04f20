#pragma once

#include <string>

#include "recording/spool.h"

namespace zond {

// Writes the spool as a trace.dat: version 7 with zstd, or version 6. It never seeks, so `fd` may be a pipe. What
// lists the data comes before it, so that the start of the file is of use without the end. Throws Error.
void write_trace_dat(Spool& spool, int version, int fd, const std::string& name);

}  // namespace zond
