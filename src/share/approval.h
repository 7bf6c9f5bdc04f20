#pragma once

#include <string>
#include <vector>

#include "share/definition.h"

namespace zond::share {

inline bool is_shareable(const std::string& verb) { return verb == "trace" || verb == "count" || verb == "hist"; }

// The arguments with which root's zond answers a member's: the approved probes, and only those of the member's options
// that choose how the results look or that narrow them. Throws UsageError for anything else.
std::vector<std::string> approved_arguments(const Definition& definition, const std::vector<std::string>& asked);

}  // namespace zond::share
