#pragma once

#include "share/definition.h"

namespace zond::share {

// Serves one connection to its end: takes the member's arguments, runs zond on what is approved, and relays its output.
void serve_visit(const Definition& definition, int connection, bool is_root);

}  // namespace zond::share
