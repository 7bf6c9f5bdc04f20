#pragma once

#include "guest/support/process.h"

namespace zond {

// Each tree of `graph --json` as "handle(parse(token) reply)". A call that did not return has its reason after a `!`,
// and one that is not timed a `?`.
Words trees_of(const Outcome& outcome);

// Those of tests/programs/graphs/tree.c. The compiler may put another function in the place of atoi.
std::string tree_of_handle(const std::string& converter);

}  // namespace zond
