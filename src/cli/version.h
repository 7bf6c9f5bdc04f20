#pragma once

namespace zond {

// "zond 0.1.0 (commit 0123456789ab)". cmake/version.cmake writes it at each build.
const char* version_text();

}  // namespace zond
