#pragma once

#include <optional>
#include <string>

namespace zond {

// Whether zond is in the foreground of a terminal, so that it or ssh can ask the user something.
bool can_ask_user();

// Reads a line from the terminal without showing it. Nothing if the user gives none. Throws Interrupted.
std::optional<std::string> ask_for_password(const std::string& prompt);

}  // namespace zond
