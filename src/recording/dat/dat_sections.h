#pragma once

#include <string>

#include "decode/trace_info.h"
#include "recording/dat/dat_format.h"

namespace zond::dat {

// The content of one of kMetadataSections, which is the same in both versions of the format.
std::string encode_section(Id id, const TraceInfo& info);

// kHeaderInfo must come first. Throws Error, and keeps in `info` what it had read until then.
void decode_section(Id id, Reader& reader, TraceInfo& info);

}  // namespace zond::dat
