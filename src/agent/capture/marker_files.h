#pragma once

#include <string>

namespace zond::agent {

// Gives this process a mount namespace in which the usual trace_marker and tracing_on, under both mount points, are
// those of `buffer` ("instances/NAME/", or empty for the top level). Where that cannot be done, nothing changes.
void redirect_marker_files(const std::string& buffer, bool for_other_user);

}  // namespace zond::agent
