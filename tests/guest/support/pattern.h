#pragma once

#include <optional>

#include "guest/support/process.h"

namespace zond {

// The groups of the first match of a POSIX extended expression, in which `.` takes no newline.
std::optional<Words> groups_of(const std::string& pattern, const std::string& text);

}  // namespace zond
