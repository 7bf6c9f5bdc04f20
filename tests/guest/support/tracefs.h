#pragma once

#include <map>
#include <string>

namespace zond {

constexpr const char* kTracefs = "/sys/kernel/tracing/";

// Paths are in tracefs. A write truncates, as `>` does; an append does not.
std::string tracefs_read(const std::string& path);
void tracefs_write(const std::string& path, const std::string& text);
void tracefs_append(const std::string& path, const std::string& text);

// Every setting of the top level and of each instance, what their buffers hold, all probes, and zond's journals.
using TracefsState = std::map<std::string, std::string>;
TracefsState tracefs_state();

// A line for each path whose content differs; empty if none does.
std::string differences(const TracefsState& before, const TracefsState& after);

}  // namespace zond
